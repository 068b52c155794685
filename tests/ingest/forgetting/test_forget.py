import io
import json
import shutil

import lab
import numpy as np
import polars as pl
import pytest
from commands import Commands
from lab import CORPUS, LISTENERS, MODEL, SPEAKERS, STUDY

from earwitness.ingest.forgetting import forget as forgetting

pytestmark = pytest.mark.lengthy

GONE = SPEAKERS[0]


def test_a_forgotten_speaker_leaves_the_answers_of_a_study_that_never_had_them(filled, lab_inputs, tmp_path):
    inputs = shutil.copytree(lab_inputs, tmp_path / "without")
    shutil.rmtree(inputs / "voices" / GONE)
    vectors = dict(np.load(inputs / "vectors.npz"))
    np.savez(inputs / "vectors.npz", **{key: value for key, value in vectors.items() if GONE not in key})
    for path in inputs.glob("*.csv"):
        frame = pl.read_csv(path)
        heard = pl.col("^(speaker|stimulus.*|probe|lineup|listener)$").str.contains(GONE)
        frame.filter(~pl.any_horizontal(heard)).write_csv(path)
    never = Commands(tmp_path / "never")
    lab.fill(never, inputs)

    shown = filled("forget", "--speaker", GONE, "--yes").out
    assert "delete 3 utterance rows" in shown
    assert "keep 3 sorts" in shown
    assert f"3 audio files, in '{lab_inputs / 'voices' / GONE}'" in shown

    def unlabelled(earwitness):
        frames = lab.answers(earwitness)
        return {name: frame.drop("trial", "item", strict=False) for name, frame in frames.items()}

    lab.assert_same_rows(unlabelled(filled), unlabelled(never))
    items = "SELECT count(DISTINCT item) AS items, count(DISTINCT trial) AS trials FROM trials"
    assert filled.sql(items) == never.sql(items)
    filled("verify")


@pytest.mark.parametrize("who", [("--speaker", GONE), ("--listener", LISTENERS[0])])
def test_loading_the_same_files_again_leaves_the_person_out_and_says_so(filled, lab_inputs, who):
    filled("forget", *who, "--yes")
    before = lab.contents(filled)
    filled("ingest", "corpus", lab_inputs / "voices", *CORPUS)
    filled("ingest", "speakers", lab_inputs / "speakers.csv", *CORPUS)
    filled("ingest", "embeddings", lab_inputs / "vectors.npz", *CORPUS, *MODEL)
    assert "withdrew consent" in lab.load_study(filled, lab_inputs).out
    assert lab.contents(filled) == before


def test_a_cohort_loses_the_speakers_mean_and_a_plda_and_later_backups_are_named(
    filled, lab_inputs, tmp_path
):
    filled("train", "cohort", *CORPUS, *MODEL, "--name", "crowd")
    filled("train", "plda", *CORPUS, *MODEL, "--name", "fitted")
    filled("backup", tmp_path / "safe")
    shown = filled("forget", "--speaker", SPEAKERS[4], "--yes").out
    assert "the trained model 'fitted'" in shown
    assert f"the backup {tmp_path / 'safe'}" in shown

    vectors = np.load(lab_inputs / "vectors.npz")
    others = [who for who in SPEAKERS if who != SPEAKERS[4]]
    expected = [np.mean([vectors[f"{who}/{take}"] for take in lab.TAKES], axis=0) for who in others]
    archive = lab.rows(filled, "trained", name="crowd")["parameters"].item()
    np.testing.assert_allclose(np.load(io.BytesIO(archive))["means"], expected, atol=1e-6)


def test_scores_normalised_with_a_cohort_that_lost_a_speaker_go_and_can_be_made_again(earwitness, tmp_path):
    random, by_name = np.random.default_rng(0), ("--pattern", "(?P<speaker>[a-z0-9]+)_")
    for corpus, count in (("crowd", 12), ("lab", 3)):
        vectors = {f"{corpus}{who}_{take}": random.normal(size=8) for who in range(count) for take in (1, 2)}
        np.savez(tmp_path / f"{corpus}.npz", **vectors)
        earwitness("ingest", "embeddings", tmp_path / f"{corpus}.npz", "--corpus", corpus, *MODEL, *by_name)
    earwitness("train", "cohort", "--corpus", "crowd", *MODEL, "--name", "cohort")
    earwitness("design", "all-pairs", *CORPUS, *STUDY)
    score = "score", *STUDY, *MODEL, "--snorm", "cohort", "--system", "normalised"
    earwitness(*score)
    before = lab.rows(earwitness, "score")["value"]
    earwitness("forget", "--speaker", "crowd3", "--yes")
    assert lab.rows(earwitness, "score").is_empty()
    earwitness(*score)
    assert (lab.rows(earwitness, "score")["value"] != before).sum() == 15


def test_a_restored_store_names_the_backup_that_it_came_from(filled, tmp_path):
    safe = tmp_path / f"before {LISTENERS[0]} left"
    filled("backup", safe)
    restored = Commands(shutil.copytree(safe, tmp_path / "restored"))
    words = "forget", "--listener", LISTENERS[0], "--dry-run"
    shown = restored(*words).out
    assert f"the backup {safe}" in shown
    assert f"batch.arguments (1): '{safe}'" in shown
    assert "the backup" not in Commands(safe)(*words).out


def test_forget_asks_first_and_refuses_what_is_unclear(filled, tmp_path, monkeypatch):
    filled(
        "ingest", "listeners", lab.table(tmp_path / "l.csv", {"listener": LISTENERS[:1]}), "--study", "two"
    )
    before = lab.contents(filled)
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    for words, message in (
        (("--listener", LISTENERS[1]), "Nothing was changed"),
        (("--listener", LISTENERS[0], "--yes"), "Say which with --study"),
        (("--listener", "HearerB", "--yes"), f"Did you mean '{LISTENERS[1]}'?"),
        (("--listener", LISTENERS[1], "--study", "two", "--yes"), "--absent"),
        (("--listener", LISTENERS[1], "--study", "pilto", "--yes"), "Did you mean 'pilot'?"),
        (("--listener", LISTENERS[1], "--speaker", GONE, "--yes"), "Give either"),
    ):
        assert message in filled("forget", *words, fails=True).err
    assert "delete 101 response rows" in filled("forget", "--listener", LISTENERS[1], "--dry-run").out
    assert lab.contents(filled) == before

    shown = filled("forget", "--listener", LISTENERS[0], "--study", "two", "--yes").out
    assert "with this key in 'pilot' stays" in shown
    assert lab.contents(filled) == before | {"listener": before["listener"][:-1]}
    assert LISTENERS[0] in json.dumps(lab.arguments_of(filled, 4))
    assert "cannot be reversed" in filled("undo", lab.last_batch(filled), "--yes", fails=True).err


def test_a_short_key_takes_nobody_elses_data_with_it(earwitness, tmp_path):
    rows = [
        {
            "listener": who,
            "trial": "1",
            "stimulus_a": "1",
            "stimulus_b": "2",
            "response": "same",
            "confidence": 1,
        }
        for who in ("1", "11")
    ]
    earwitness(
        "ingest", "responses", lab.table(tmp_path / "r.csv", rows), *STUDY, "--confidence-scale", "1:5"
    )
    earwitness(
        "ingest", "listeners", lab.table(tmp_path / "l.csv", [{"listener": "11", "group": "1"}]), *STUDY
    )
    earwitness("forget", "--listener", "1", "--yes")
    assert earwitness.sql("SELECT listener, trial FROM responses") == [{"listener": "11", "trial": "1"}]
    assert lab.rows(earwitness, "listener_attribute")["value"].to_list() == ["1"]
    assert lab.arguments_of(earwitness, 1)["confidence_scale"] == "1:5"


def test_a_key_that_stays_in_someone_elses_row_is_reported(filled, tmp_path):
    moved = lab.table(tmp_path / "m.csv", [{"utterance": f"{GONE}/3", "speaker": SPEAKERS[11]}])
    filled("ingest", "corpus", moved, *CORPUS, "--replace")
    for place, message in (("utterance.key", "cannot be blanked"), ("utterance.kye", "Did you mean")):
        assert message in filled("forget", "--speaker", GONE, "--blank", place, "--yes", fails=True).err
    shown = filled("forget", "--speaker", GONE, "--yes").out
    assert f"utterance.key (1): '{GONE}/3'" in shown
    assert "recording.path (1)" in shown
    # Undoing the correction would give the utterance back to nobody.
    before = lab.contents(filled)
    assert "has since been forgotten" in filled("undo", 8, "--yes", fails=True).err
    assert lab.contents(filled) == before


def test_undo_does_not_bring_a_forgotten_person_back(filled, tmp_path):
    np.savez(tmp_path / "new.npz", **{f"{who}/1": np.arange(1.0, 5.0) for who in SPEAKERS[:2]})
    before = lab.rows(filled, "score")
    filled("ingest", "embeddings", tmp_path / "new.npz", *CORPUS, *MODEL, "--replace")
    theirs = lab.rows(filled, "utterance", speaker_id=1)["id"].implode()
    filled("forget", "--speaker", GONE, "--yes")
    filled("undo", 8, "--yes")
    assert lab.rows(filled, "score").equals(
        before.filter(~pl.any_horizontal(pl.col("a_id", "b_id").is_in(theirs)))
    )
    filled("verify")


def test_someone_whose_rows_were_undone_can_still_be_forgotten(filled, lab_inputs):
    filled("undo", 4, 5, 6, 7, "--yes")
    words = "forget", "--listener", LISTENERS[0], *STUDY, "--absent", "--yes"
    assert "still occurs in batch.arguments, batch.inputs." in filled(*words).out
    filled(*words, "--blank", "batch.arguments", "--blank", "batch.inputs")
    assert lab.files_with(filled.folder, LISTENERS[0]) == []
    lab.load_study(filled, lab_inputs)
    assert lab.rows(filled, "listener")["key"].to_list() == LISTENERS[1:]


def test_a_forget_that_was_stopped_says_so_and_is_finished_by_running_it_again(filled, monkeypatch):
    def stop(_):
        raise KeyboardInterrupt

    words = "forget", "--listener", LISTENERS[0], "--blank", "listener.invited_by", "--yes"
    with monkeypatch.context() as patch:
        patch.setattr(forgetting, "vacuum", stop)
        assert "again to finish" in filled(*words, fails=True).err
    filled(*words)
    assert lab.files_with(filled.folder, LISTENERS[0]) == []
