"""However a study's tables are cut up, repeated or ordered, the store ends with their rows."""

from collections import Counter

import pytest
from commands import Commands
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from table_fixtures import PAIRS, SPEAKER, Study

pytestmark = pytest.mark.lengthy

names = st.sampled_from(["a1", "a2", "b1"])
answers = st.tuples(st.sampled_from("xy"), names, names, st.sampled_from(["same", "different", None]))
studies = st.lists(answers, min_size=1, max_size=12)


def fresh(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return Study(Commands(folder / "store"), folder)


def lines(rows):
    return [",".join(cell or "" for cell in row) for row in rows]


@settings(max_examples=5, phases=[Phase.generate])
@given(studies, st.lists(st.integers(1, 12), min_size=1, max_size=2), st.booleans())
def test_any_downloads_of_one_export_leave_each_row_once(tmp_path_factory, rows, cuts, together):
    study = fresh(tmp_path_factory)
    downloads = [study.file(PAIRS, *lines(rows[:cut])) for cut in (cuts[0], len(rows), *cuts[1:])]
    for files in [downloads] if together else [[each] for each in downloads]:
        study.ingest("responses", *files, "--merge")
    assert Counter(study.rows("responses", "listener, stimulus_a, stimulus_b, response")) == Counter(rows)


@settings(max_examples=6, phases=[Phase.generate])
@given(
    studies,
    st.sampled_from(["trial_number", "rt_ms", "answered_at"]),
    st.booleans(),
    st.randoms(use_true_random=False),
)
def test_marked_answers_are_stored_once_from_any_shuffled_downloads(
    tmp_path_factory, rows, mark, together, random
):
    study = fresh(tmp_path_factory)
    spell = (lambda n: f"2024-05-12T09:30:{n:02}") if mark == "answered_at" else str
    rows = [(who, "a1", b, said, spell(n)) for n, (who, _, b, said) in enumerate(rows * 2, 1)]
    cut = random.randint(1, len(rows))
    # A time shows that two answers are one, but only a stamp shows that they are two.
    parts = [rows[:cut], rows] if mark == "rt_ms" else [rows[cut - 1 :], rows[:cut], rows[::2]]
    downloads = [study.file(f"{PAIRS},{mark}", *lines(random.sample(part, len(part)))) for part in parts]
    for files in [downloads] if together else [[each] for each in downloads]:
        study.ingest("responses", *files, "--merge")
    assert Counter(study.rows("responses", "listener, stimulus_a, stimulus_b, response")) == Counter(
        row[:4] for row in rows
    )


@settings(max_examples=5, phases=[Phase.generate])
@given(studies, st.permutations(["trials", "responses", "scores"]))
def test_the_order_of_ingests_does_not_matter_and_a_rerun_changes_nothing(tmp_path_factory, rows, order):
    study = fresh(tmp_path_factory)
    pairs = {row[1:3]: index for index, row in enumerate(rows)}
    trials = [(f"t{index}", a, f"{b}.wav", f"c{index % 2}") for (a, b), index in pairs.items()]
    scores = [(f"{a}.wav", b, str(index)) for (a, b), index in pairs.items()]
    arguments = {
        "trials": [study.file("trial,stimulus_a,stimulus_b,condition", *lines(trials)), "--pattern", SPEAKER],
        "responses": [study.file(PAIRS, *lines(rows))],
        "scores": [study.file("stimulus_a,stimulus_b,score", *lines(scores)), "--system", "y"],
    }
    for kind in order * 2:
        study.ingest(kind, *arguments[kind])

    expected = [
        (who, f"t{pairs[a, b]}", f"c{pairs[a, b] % 2}", "same" if a[0] == b[0] else "different", said)
        for who, a, b, said in rows
    ]
    assert Counter(study.rows("responses", "listener, trial, condition, truth, response")) == Counter(
        expected
    )
    assert study.rows("scores", "stimulus_a, stimulus_b, score") == sorted(
        (*pair, n) for pair, n in pairs.items()
    )
    assert study.rows("trials", "count(*)") == [(len(pairs),)]
    assert study.rows("batches", "count(*)") == [(3,)]
