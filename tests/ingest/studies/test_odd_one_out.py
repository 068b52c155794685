"""Triplets, from the table to the views. Each expected value is worked out by hand from the rows."""

import polars as pl
import pytest
from commands import Commands
from pytest import approx
from table_fixtures import SPEAKER, says

from earwitness.api import connect

TRIPLETS = "listener,voices,response"
NAMED = "listener,trial,voices,response"
BY_LETTER = ["--pattern", SPEAKER]


def test_only_two_voices_of_one_speaker_make_a_right_answer(study):
    rows = ["x,a1|b1|a2,2", "y,a1|b1|a2,1", "z,b1|a2|a1,1", "w,a1|b1|a2,", "x,a1|b1|c1,3", "x,a1|a2|a3,1"]
    study.responses(TRIPLETS, *rows, options=BY_LETTER)
    assert study.rows("trials", "voices, truth, target_position") == [
        ("a1|a2|a3", None, None),
        ("a1|b1|a2", "same", 2),
        ("a1|b1|c1", None, None),
        ("b1|a2|a1", "same", 1),
    ]
    assert study.rows("responses WHERE truth = 'same'", "listener, response, correct, outcome") == [
        ("w", None, None, None),
        ("x", "2", True, "hit"),
        ("y", "1", False, "miss"),
        ("z", "1", True, "hit"),
    ]
    assert study.rows("task_performance", "accuracy, chance, adjusted_sensitivity, non_answers") == [
        approx((2 / 3, 1 / 3, 1 / 2, 1))
    ]
    assert study.rows("task_performance_intervals", "d_prime, d_prime_low, criterion") == [(None, None, None)]
    assert study.rows("confidence_by_condition", "condition, responses, non_answers") == [
        ("same", 3, 1),
        (None, 2, 0),
    ]
    assert study.rows("speaker_sensitivity", "speaker, hits") == [("a", 2), ("b", 0), ("c", 0)]


def test_the_orders_of_a_triplet_are_one_item_on_which_picks_of_one_voice_agree(study):
    rows = ["x,a1|b1|c1,1", "y,c1|b1|a1,3", "x,a1|b1|d1,2", "y,b1|d1|a1,1"]
    study.responses(TRIPLETS, *rows, options=BY_LETTER)
    assert study.rows("decisions", "count(DISTINCT trial_id), count(DISTINCT item_id)") == [(4, 2)]
    assert study.rows("listener_agreement", "trials, krippendorff_alpha") == [(2, 1)]


def test_a_named_triplet_may_be_shuffled_for_each_listener(study):
    study.trials("trial,voices,condition", "t,a1|b1|a2,noisy", options=BY_LETTER)
    rows = ["x,t,a1|b1|a2,2,1|2|3", "y,t,b1|a2|a1,1,2|3|1", "z,t,a2|a1|b1,b1.wav,3|1|2", "w,t,,a2,"]
    study.responses(f"{NAMED},listens_voices", *rows)
    columns = "listener, condition, response, listens_voices, attributes['response.order_heard']"
    assert study.rows("responses", columns) == [
        ("w", "noisy", "3", None, None),
        ("x", "noisy", "2", "1|2|3", None),
        ("y", "noisy", "2", "1|2|3", "2|3|1"),
        ("z", "noisy", "2", "1|2|3", "3|1|2"),
    ]
    assert says(study.responses(NAMED, "v,t,a1|b1|c1,1", fails=True), "trial 't' has the stimuli")


def test_a_file_as_people_save_it_gives_what_a_clean_one_does(study):
    rows = ["x;Odd one out;a1 | b1 | a2;2,0", "y;odd-one-out;['a1', 'b1', 'a2'];02", "z;;a1|b1|a2;timeout"]
    study.responses("\ufeffListener;Task;Voices;Response", *rows, options=BY_LETTER)
    assert study.rows("responses", "listener, voices, response, reason") == [
        ("x", "a1|b1|a2", "2", None),
        ("y", "a1|b1|a2", "2", None),
        ("z", "a1|b1|a2", None, "timeout"),
    ]


def test_a_mapping_joins_three_columns_and_counts_from_one(study):
    table = study.file("who,left,middle,right,button", "x,a1,b1,a2,1", "y,b1,a1,a2,0")
    voices, response = '["left", "middle", "right"]', '{ column = "button", add = 1 }'
    mapping = study.file("[columns]", 'listener = "who"', f"voices = {voices}", f"response = {response}")
    study.ingest("responses", table, "--mapping", mapping, *BY_LETTER)
    assert study.rows("responses", "voices, correct") == [("a1|b1|a2", True), ("b1|a1|a2", True)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("x,a1|b1,1,,", "voices must be 3 stimuli"),
        ("x,a1|b1|c1|d1,1,,", "voices must be 3 stimuli"),
        ("x,a1|b1|a1,1,,", "listed twice"),
        ("x,a1||c1,1,,", "empty position"),
        ("x,a1|b1|c1,0,,", "add = 1"),
        ("x,a1|b1|c1,absent,,", "needs a pick"),
        ("x,a1|b1|c1,4,,", "past the end"),
        ("x,a1|b1|c1,same,,", "is not a position"),
        ("x,a1|b1|a2,1,,3", "not the odd one by the speakers"),
        ("x,a1|b1|c1,1,same,", "exactly two"),
        ("x,a1|b1|c1,1,different,", "can only be 'same'"),
    ],
)
def test_a_row_that_cannot_be_a_triplet_is_refused(study, row, message):
    refused = study.responses(f"{TRIPLETS},truth,target_position", row, options=BY_LETTER, fails=True)
    assert says(refused, "line 2", message)


@pytest.mark.lengthy
def test_a_stated_odd_one_holds_until_the_speakers_deny_it(study):
    study.responses(f"{TRIPLETS},target_position", "x,a1|b1|a2,2,2", "x,a1|c1|d1,2,")
    assert study.rows("responses", "voices, correct") == [("a1|b1|a2", True), ("a1|c1|d1", None)]
    wrong = study.file("utterance,speaker", "a1,a", "b1,a")
    assert says(study.earwitness("ingest", "corpus", wrong, "--corpus", "s", fails=True), "target_position")
    study.corpus("s", "a1,a", "b1,b", "a2,a", "c1,c", "d1,c")
    assert study.rows("responses", "voices, correct") == [("a1|b1|a2", True), ("a1|c1|d1", False)]


def test_a_system_is_scored_on_the_three_pairs(study):
    rows = ["x,a1|b1|a2,2", "y,a2|a1|b1,1", "x,a1|b1|c1,3", "y,a1|b1|c1,1", "x,a1|b1|d1,1"]
    study.responses(TRIPLETS, *rows, options=BY_LETTER)
    scores = ["a1,a2,0.9", "a1,b1,0.5", "b1,a2,0.2", "c1,a1,0.1", "b1,c1,0.5"]
    study.scores("stimulus_a,stimulus_b,score", *scores)
    # The system picks b1 in the first triplet, ties between c1 and a1 in the second, and lacks the third.
    assert study.rows("odd_one_out_agreement", "responses, agreement") == [(4, (1 + 0 + 0.5 + 0.5) / 4)]
    asked = connect(study.earwitness.folder).odd_one_out_agreement(study="s", task="odd_one_out")
    assert asked["agreement"].to_list() == [0.5]
    points = "human_machine_points WHERE task = 'odd_one_out'"
    assert study.rows(points, "measure, human, likeness") == [("accuracy", 0.5, 0.4)]


@pytest.mark.lengthy
def test_exported_tables_and_packages_load_again(study, tmp_path):
    rows = ["x,t,a1|b1|a2,2,1|2|1", "y,t,b1|a2|a1,3,", "x,,a1|b1|c1,3,", "y,,c1|a1|b1,,"]
    study.responses(f"{NAMED},listens_voices", *rows, options=BY_LETTER)
    columns = ("listener", "trial", "voices", "response", "correct", "listens_voices", "attributes")

    def answers(earwitness):
        return connect(earwitness.folder).view("responses").select(columns).sort(columns[:3]).rows()

    study.earwitness("export", "table", "responses", "--study", "s", "--out", table := tmp_path / "out.csv")
    study.earwitness("export", "package", "--study", "s", "--out", package := tmp_path / "package")
    assert sorted(pl.read_csv(table)["voices"]) == ["a1|b1|a2", "a1|b1|a2", "a1|b1|c1", "c1|a1|b1"]
    from_table, from_package = Commands(tmp_path / "one"), Commands(tmp_path / "two")
    from_table("ingest", "responses", table, "--study", "s")
    from_package("ingest", "package", package)
    assert answers(from_table) == answers(from_package) == answers(study.earwitness)


@pytest.mark.lengthy
def test_triplets_go_whole_with_a_forgotten_speaker_and_with_their_batch(study):
    study.responses(TRIPLETS, "x,a1|b1|c1,1", "x,a1|b1|d1,2", "y,d1|b1|a1,3", options=BY_LETTER)
    study.responses(TRIPLETS, "z,b1|a1|d1,3")
    study.earwitness("undo", 2, "--yes")
    study.earwitness("forget", "--speaker", "c", "--corpus", "s", "--yes")
    assert study.rows("responses", "listener, voices") == [("x", "a1|b1|d1"), ("y", "d1|b1|a1")]
    assert study.rows("voice_likeness", "speaker_a, speaker_b, likeness") == [
        ("a", "b", 0),
        ("a", "d", 0.5),
        ("b", "d", 0.5),
    ]
    study.earwitness("verify")
