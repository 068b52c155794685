import pytest
from table_fixtures import SPEAKER, says

COUNTS = ("task_performance", "task, target_responses")


@pytest.fixture
def exclude(study, earwitness):
    rows = [row for name in "xyz" for row in (f"{name},a1,a2,,,same", f"{name},,,a1,a2|b1,1")]
    study.responses(
        "listener,stimulus_a,stimulus_b,probe,lineup,response", *rows, options=["--pattern", SPEAKER]
    )
    study.ingest("listeners", study.file("Listener,State,Age", "x,Valid,17", "y,Invalid,40", "z,,n/a"))
    return lambda *arguments, fails=False: earwitness("exclude", "--study", "s", *arguments, fails=fails)


def test_an_exclusion_can_be_repeated_and_lifted_in_one_task_or_all(study, exclude):
    assert says(exclude("x", "y", "--reason", "asleep"), "excluded 2 ('x', 'y')")
    assert study.rows(*COUNTS) == [("lineup", 1), ("same_different", 1)]
    batches = study.rows("batches", "count(*)")
    assert says(exclude("x", "--reason", "asleep"), "excluded 0, already excluded 1")
    assert says(exclude("z", "--lift"), "took back 0, already in 1")
    assert study.rows("batches", "count(*)") == batches
    exclude("x", "--lift", "--task", "lineup")
    assert study.rows(*COUNTS) == [("lineup", 2), ("same_different", 1)]
    assert study.rows("all_responses", "count(*)") == [(6,)]


@pytest.mark.parametrize(("where", "key"), [("state!=valid", "y"), ("State=Invalid", "y"), ("age<18", "x")])
def test_listeners_are_chosen_by_attribute_and_never_for_lacking_it(study, exclude, where, key):
    assert says(exclude("--where", where, "--reason", "screened"), "left as they are")
    assert study.rows("listeners WHERE excluded", "listener") == [(key,)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["xx", "--reason", "r"], "Did you mean 'x'"),
        (["x"], "--reason"),
        (["--reason", "r"], "--where"),
        (["--where", "stat=Valid", "--reason", "r"], "Did you mean 'state'"),
        (["--where", "state=bad", "--reason", "r"], "'Invalid', 'Valid'"),
    ],
)
def test_a_slip_excludes_nobody(exclude, arguments, message):
    assert says(exclude(*arguments, fails=True), message)


def test_an_attribute_changes_only_with_replace(study, exclude):
    table = study.file("listener,age", "x,18")
    assert says(study.ingest("listeners", table, fails=True), "'18' here", "'17'")
    study.ingest("listeners", table, "--replace")
    assert study.rows("listeners WHERE listener = 'x'", "attributes['age']") == [("18",)]
