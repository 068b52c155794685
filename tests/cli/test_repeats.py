import pytest


@pytest.mark.parametrize(
    ("words", "option"),
    [
        (("calibrate", "--study", "s", "--from", "A", "--from", "B", "--system", "c"), "--from"),
        (("ingest", "responses", "r.csv", "--study=a", "--study", "b"), "--study"),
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
