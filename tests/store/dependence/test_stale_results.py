"""A correction drops the results that rested on the old value, whichever command makes it."""

import lab
import pytest
from lab import CORPUS, LISTENERS, MODEL, SPEAKERS, STUDY

MISLABELLED, NEIGHBOUR = f"{SPEAKERS[5]}/2", f"{SPEAKERS[0]}/1"
PAIR = {"stimulus_a": NEIGHBOUR, "stimulus_b": MISLABELLED, "speaker_b": "Newcomer"}
CORRECTIONS = {
    "corpus": ({"utterance": MISLABELLED, "speaker": "Newcomer"}, CORPUS),
    "trials": (PAIR, (*STUDY, "--yes")),
    "responses": (PAIR | {"listener": LISTENERS[0], "response": "same", "sitting": "2"}, (*STUDY, "--yes")),
}


def systems(earwitness):
    return {row["system"] for row in earwitness.sql("SELECT system FROM system_performance")}


@pytest.fixture
def calibrated(filled):
    filled("calibrate", *STUDY, "--from", "made", "--system", "tuned")
    filled("calibrate", *STUDY, "--from", "tuned", "--system", "twice")
    return filled


@pytest.mark.lengthy
@pytest.mark.parametrize("command", CORRECTIONS)
def test_a_corrected_speaker_drops_the_calibrations_and_undo_brings_them_back(calibrated, tmp_path, command):
    before = lab.contents(calibrated)
    row, options = CORRECTIONS[command]
    said = calibrated("ingest", command, lab.table(tmp_path / "fix.csv", [row]), *options, "--replace").err
    assert "`calibrate` again" in said
    assert systems(calibrated) == {"made"}
    calibrated("undo", lab.last_batch(calibrated), "--yes")
    assert lab.contents(calibrated) == before


@pytest.mark.lengthy
def test_forgetting_a_speaker_drops_what_was_fitted_or_normalised_with_their_voice(calibrated):
    calibrated("train", "cohort", *CORPUS, *MODEL, "--name", "crowd")
    calibrated("score", *STUDY, *MODEL, "--snorm", "crowd", "--system", "normalised")
    calibrated("forget", "--speaker", SPEAKERS[7], "--yes")
    assert systems(calibrated) == {"made"}


def test_a_dry_run_says_what_it_would_drop(calibrated, tmp_path):
    fix = lab.table(tmp_path / "fix.csv", [CORRECTIONS["corpus"][0]])
    assert "Would drop" in calibrated("ingest", "corpus", fix, *CORPUS, "--replace", "--dry-run").err
    assert systems(calibrated) == {"made", "tuned", "twice"}
