import pytest
from table_fixtures import PAIRS, SPEAKER, says

from earwitness.ingest.studies.standing import standings
from earwitness.store import schema
from earwitness.store.folder import Store
from earwitness.store.tasks import TASKS

pytestmark = pytest.mark.lengthy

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


EXCLUDED = ("listeners WHERE excluded", "listener")


def test_a_rule_excludes_those_who_come_or_gain_the_attribute_later(study, exclude):
    exclude("--where", "age<18", "--reason", "minor")
    outcome = study.responses(f"{PAIRS},listener.age", "w,a1,a2,same,15", "v,a1,a2,same,", "u,a1,a2,same,30")
    assert says(outcome, "excluded (minor)", "listener.age<18", "1 ('w')")
    assert says(study.ingest("listeners", study.file("listener,age", "v,16")), "1 ('v')")
    assert study.rows(*EXCLUDED) == [("v",), ("w",), ("x",)]
    exclude("--where", "age<18", "--lift")
    study.ingest("listeners", study.file("listener,age", "t,12"))
    assert study.rows(*EXCLUDED) == []


def test_a_limit_may_be_set_before_anyone_passes_it_and_again_without_a_trace(study, exclude):
    assert says(exclude("--where", "age>65", "--reason", "old"), "excluded 0")
    batches = study.rows("batches", "count(*)")
    exclude("--where", "Age > 65", "--reason", "old")
    assert study.rows("batches", "count(*)") == batches
    study.ingest("listeners", study.file("listener,age", "w,70"))
    assert study.rows(*EXCLUDED) == [("w",)]


def test_a_corrected_attribute_gives_the_standing_of_a_fresh_store(study, exclude):
    study.ingest("listeners", study.file("listener,age", "v,15", "w,16"))
    exclude("w", "--task", "lineup", "--reason", "asleep")
    exclude("--where", "age<18", "--reason", "minor")
    exclude("v", "--reason", "minor")
    exclude("y", "--task", "sort", "--reason", "late")
    corrected = study.file("listener,age", "v,51", "w,61", "x,71", "y,14")
    assert says(study.ingest("listeners", corrected, "--replace"), "taken back in", "'x'")
    assert study.rows("exclusions", "listener, task, reason") == [
        *(("v", task, "minor") for task in sorted(TASKS)),
        ("w", "lineup", "asleep"),
        *(("y", task, "late" if task == "sort" else "minor") for task in sorted(TASKS)),
    ]
    with Store.open(study.earwitness.folder).reading() as reader:
        told = {task: standings(reader, reader.named(schema.study, "s")["id"], task) for task in TASKS}
    reasons = [(key, task, entry.reason) for task in TASKS for key, (entry,) in told[task].items()]
    assert sorted(row for row in reasons if row[2]) == study.rows("exclusions", "listener, task, reason")


def test_one_who_was_taken_back_by_name_stays_in(study, exclude):
    exclude("--where", "age<18", "--reason", "minor")
    exclude("x", "--lift")
    study.ingest("listeners", study.file("listener,age", "w,15"))
    assert study.rows(*EXCLUDED) == [("w",)]


def test_numbers_count_however_they_are_spelt(study, earwitness):
    study.ingest(
        "listeners", study.file("listener;hours", "p1;1.200,25", "p2;1 200,25", "p3;1200,25", "p4;0,5")
    )
    earwitness("exclude", "--study", "s", "--where", "hours>100", "--reason", "expert")
    assert study.rows(*EXCLUDED) == [("p1",), ("p2",), ("p3",)]
