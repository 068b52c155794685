import pytest
import typer

from earwitness.cli.main import registered
from earwitness.cli.repeats import refuse_repeats
from earwitness.store.errors import UserError


def options(command, path=()):
    yield from ((path, each) for each in command.params if each.param_type_name == "option")
    for name, inner in getattr(command, "commands", {}).items():
        yield from options(inner, (*path, name))


def test_every_option_of_every_command_keeps_a_second_value_or_refuses_it():
    root = typer.main.get_command(registered())
    single = [(path, option) for path, option in options(root) if not option.multiple and not option.is_flag]
    assert len(single) > 150
    for path, option in single:
        # Other kinds could be written in ways that `refuse_repeats` does not read, as in -oVALUE.
        assert option.nargs == 1 and all(name.startswith("--") for name in option.opts)
        with pytest.raises(UserError, match="takes one value"):
            refuse_repeats(root, [*path, option.opts[0], "1", f"{option.opts[-1]}=2"])


@pytest.mark.parametrize(
    ("words", "option"),
    [
        (("calibrate", "--study", "s", "--from", "A", "--system", "b", "--system", "c"), "--system"),
        (("ingest", "responses", "r.csv", "--study=a", "--study", "b"), "--study"),
        (("verify", "--audio", "--no-audio"), "--no-audio"),
        (("status", "--store", "another"), "--store"),
        (("init", "--database", "postgresql://a:hunter2@127.0.0.1/x", "--database", "y"), "--database"),
    ],
)
def test_an_option_with_two_values_is_refused(earwitness, sqlite_only, words, option):
    error = earwitness(*words, fails=True).err
    assert f"{option} takes one value" in error
    assert "hunter2" not in error
    assert not earwitness.folder.exists()


@pytest.mark.parametrize(
    "words",
    [
        ("--study", "s", "--study=s", "--lift", "--lift"),
        ("--study", "s", "--reason", "r", "--where", "a=1", "--where", "b=2"),
        ("--reason", "--study", "--study", "s"),
        ("--study", "s", "--lift", "--", "--study", "t"),
    ],
)
def test_the_same_value_a_list_and_text_that_looks_like_an_option_pass(earwitness, sqlite_only, words):
    assert "takes one value" not in earwitness("exclude", *words, fails=True).err
