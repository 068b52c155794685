"""Corrected versions of files, and downloads that overlap."""

import lab
import pytest
from lab import CORPUS, MODEL, SPEAKERS, STUDY

pytestmark = pytest.mark.lengthy

HEADER = "listener,stimulus_a,stimulus_b,response,confidence\n"
FIRST = (
    "p1,a_1,a_2,same,5",
    "p1,a_1,b_1,different,1",
    *["p2,a_1,a_2,same,4"] * 2,
    "p3,a_1,x_2,same,3",
    "p44,a_1,a_2,same,3",
)
CORRECTED = (
    "p1,a_1,a_2,same,5",
    "p1,a_1,b_1,different,NA",
    "p2,a_1,a_2,same,4",
    "p3,a_1,a_2,same,3",
    "p4,a_1,a_2,same,3",
)
SETTINGS = ("--confidence-scale", "1:5", "--pattern", "(?P<speaker>[a-z])_")


@pytest.fixture
def load(earwitness, tmp_path):
    def run(name, rows, *options, **how):
        (tmp_path / name).write_text(HEADER + "\n".join(rows))
        return earwitness("ingest", "responses", tmp_path / name, "--study", "s", *options, **how)

    return run


def responses(earwitness):
    columns = "listener, stimulus_a, stimulus_b, response, coalesce(CAST(confidence::INT AS TEXT), 'NA')"
    return tuple(
        ",".join(row.values()) for row in earwitness.sql(f"SELECT {columns} FROM responses ORDER BY ALL")
    )


def test_a_corrected_file_takes_the_place_of_the_old_one_and_can_be_undone(earwitness, load):
    load("a.csv", FIRST, *SETTINGS)
    before = lab.contents(earwitness)
    for options in ((), ("--replace",)):
        refusal = load("a.csv", CORRECTED, *options, fails=True).err
        assert "3 response rows" in refusal and "'p44'" in refusal and "--instead-of" in refusal
    assert lab.contents(earwitness) == before

    load("a.csv", CORRECTED, "--instead-of", "a.csv")
    assert responses(earwitness) == CORRECTED
    assert earwitness.sql("SELECT accuracy FROM task_performance") == [{"accuracy": 1}]
    assert [row["speaker"] for row in earwitness.sql("FROM speakers ORDER BY speaker")] == ["a", "b"]
    assert earwitness.sql("SELECT confidence_max FROM studies") == [{"confidence_max": 5}]
    earwitness("undo", 2, "--yes")
    assert lab.contents(earwitness) == before


def test_a_version_under_another_name_is_recognised_and_a_few_corrections_are_not(earwitness, load):
    load("a.csv", FIRST, *SETTINGS)
    assert "--instead-of" in load("final.csv", (*FIRST[:-1], CORRECTED[-1]), "--replace", fails=True).err
    for row in ("p1,a_1,a_2,different,5", "p44,a_1,a_2,different,3"):
        load("fix.csv", [row], "--replace")
    assert responses(earwitness) == ("p1,a_1,a_2,different,5", *FIRST[1:-1], "p44,a_1,a_2,different,3")


def test_rows_that_another_file_has_outlive_a_correction_and_an_undo(earwitness, load):
    load("monday.csv", ["p1,a_1,a_2,same,5", "p2,a_1,a_2,same,2", "tester,a_1,b_1,same,1"], *SETTINGS)
    load("friday.csv", ["p1,a_1,a_2,same,NA", "p3,a_1,a_2,same,3"], *SETTINGS)
    load("monday.csv", ["p2,a_1,a_2,same,2"], "--instead-of", "monday.csv")
    assert responses(earwitness) == ("p1,a_1,a_2,same,NA", "p2,a_1,a_2,same,2", "p3,a_1,a_2,same,3")
    earwitness("undo", 3, "--yes")
    assert "keep, as other files supplied them too, 1 response row" in earwitness("undo", 1, "--yes").out
    assert responses(earwitness) == ("p1,a_1,a_2,same,NA", "p3,a_1,a_2,same,3")
    earwitness("undo", 2, "--yes")
    assert not any(lab.contents(earwitness).values())


def test_a_correction_does_not_drop_an_exclusion_with_its_mistyped_listener(earwitness, load):
    load("a.csv", FIRST, *SETTINGS)
    earwitness("exclude", "p44", "--study", "s", "--reason", "guessed")
    refusal = load("a.csv", CORRECTED, "--instead-of", "a.csv", fails=True).err
    assert "'p44'" in refusal and "exclusion rows of batch 2" in refusal
    assert "has not loaded that file" in load("a.csv", CORRECTED, "--instead-of", "b.csv", fails=True).err


def test_a_corrected_trials_table_drops_the_scores_of_the_pairs_that_it_lacks(filled, tmp_path):
    pairs = [{"stimulus_a": f"{SPEAKERS[0]}/1", "stimulus_b": f"{who}/3"} for who in SPEAKERS[:3]]
    other = ("--study", "other", *CORPUS)
    filled("ingest", "trials", lab.table(tmp_path / "t.csv", pairs), *other)
    filled("score", "--study", "other", *MODEL)
    filled("ingest", "trials", lab.table(tmp_path / "t.csv", pairs[:2]), *other, "--instead-of", "t.csv")
    scored = filled.sql("SELECT stimulus_a, stimulus_b FROM scores WHERE study = 'other' ORDER BY ALL")
    assert scored == pairs[:2]


def test_answers_by_key_keep_a_corrected_table_from_dropping_their_trial(earwitness, tmp_path):
    trials = [{"trial": f"t{n}", "stimulus_a": "a", "stimulus_b": f"b{n}"} for n in (1, 2)]
    earwitness("ingest", "trials", lab.table(tmp_path / "t.csv", trials), *STUDY)
    answers = lab.table(tmp_path / "r.csv", [{"listener": "p", "trial": "t2", "response": "same"}])
    earwitness("ingest", "responses", answers, *STUDY)
    shorter = lab.table(tmp_path / "t.csv", trials[:1])
    assert "'t2'" in earwitness("ingest", "trials", shorter, *STUDY, "--instead-of", shorter, fails=True).err
    assert "2 (ingest responses)" in earwitness("undo", 1, "--yes", fails=True).err


def test_a_corrected_manifest_and_speaker_table_lose_their_mistakes(earwitness, tmp_path):
    def ingest(command, rows, *options):
        earwitness("ingest", command, lab.table(tmp_path / f"{command}.csv", rows), *CORPUS, *options)

    ingest("corpus", {"utterance": ["a1", "b1", "typo"], "speaker": ["a", "b", "c"], "text": "hello"})
    ingest("speakers", {"speaker": ["a", "bb"], "sex": ["f", "m"]})
    ingest(
        "corpus",
        {"utterance": ["a1", "b1"], "speaker": ["a", "b"], "text": ["hello", None]},
        "--instead-of",
        "corpus.csv",
    )
    ingest("speakers", {"speaker": ["a", "b"], "sex": [None, "m"]}, "--instead-of", "speakers.csv")
    assert lab.rows(earwitness, "utterance").select("key", "text").rows() == [("a1", "hello"), ("b1", None)]
    assert lab.rows(earwitness, "speaker").select("key", "sex").rows() == [("a", None), ("b", "m")]


def test_the_latest_of_several_files_under_one_name_can_be_loaded_again_or_grow(earwitness, load):
    load("data.csv", ["p1,a_1,a_2,same,5"], *SETTINGS)
    for rows in (["p2,a_1,a_2,same,4"], ["p2,a_1,a_2,same,4"], ["p2,a_1,a_2,same,4", "p3,a_1,a_2,same,3"]):
        load("data.csv", rows)
    assert [row[:2] for row in responses(earwitness)] == ["p1", "p2", "p3"]
