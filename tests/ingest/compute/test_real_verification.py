"""Published and independently computed figures, on public data and through the commands."""

import re

import numpy as np
import polars as pl
import pytest
import soundfile
from simulated_platforms import gorilla_results, read_sheet

from earwitness.api import connect

SO762 = ("--corpus", "so762")


@pytest.mark.slow
def test_the_published_figures_of_voiceprivacy_2020(earwitness, test_data):
    folder = test_data / "scores/voiceprivacy2020"
    earwitness("ingest", "trials", folder / "trials_f", "--study", "vp")
    systems = sorted(folder.glob("ASV-*"))
    assert len(systems) == 3
    for system in systems:
        earwitness(
            "ingest", "scores", system / "scores", "--study", "vp", "--system", system.name, "--scale", "llr"
        )
        min_cllr, cllr, hull = map(float, re.findall(r"\d+\.\d+", (system / "Cllr").read_text()))
        costs = re.findall(r"p-target=([\d.]+)\): ([\d.]+)", (system / "EER").read_text())
        for prior, cost in costs:
            (row,) = (
                connect(earwitness.folder)
                .detection_metrics("vp", system.name, p_target=float(prior))
                .to_dicts()
            )
            assert row["min_dcf"] == pytest.approx(float(cost), abs=5e-5)
        (row,) = earwitness.sql(f"FROM system_performance WHERE system = '{system.name}'")
        assert len(costs) == 2
        assert (row["min_cllr"], row["cllr"], 100 * row["eer_hull"]) == pytest.approx(
            (min_cllr, cllr, hull), abs=5e-4
        )


@pytest.mark.slow
def test_cosine_scores_of_voiceprivacys_enrolments_give_its_published_figures(earwitness, test_data):
    folder = test_data / "embeddings/voiceprivacy2020"
    enrolled, tested = folder / "xvect_libri_test_enrolls", folder / "xvect_libri_test_trials_f"
    corpus = ("--corpus", "libri")
    for part in (enrolled, tested):
        earwitness("ingest", "corpus", part / "meta", *corpus)
    earwitness("ingest", "embeddings", *sorted(tested.glob("xvector.*.ark")), *corpus, "--model", "x")
    earwitness("ingest", "embeddings", enrolled / "spk_xvector.ark", *corpus, "--model", "x", "--enrolments")
    earwitness("ingest", "trials", tested / "meta/trials", "--study", "vp", *corpus)
    earwitness("score", "--study", "vp", "--model", "x")
    (row,) = earwitness.sql("FROM system_performance")
    assert row["eer_hull"] == pytest.approx(0.1013, abs=5e-5)
    assert row["min_cllr"] == pytest.approx(0.354056, abs=5e-6)


@pytest.mark.slow
def test_designs_of_real_voices_pass_over_a_double_and_leave_only_weak_cues(speechocean):
    speechocean("measure", *SO762)
    on = (*SO762, "--study", "fit", "--model", "ecapa", "--dry-run")
    foils, *rest = speechocean("design", "lineup", *on, "--target", "1037").out.splitlines()
    assert "1039" not in foils and "passed over 1039, who may be one person with 1037" in rest
    for task in ("same-different", "lineup", "sort"):
        (cues,) = re.findall(r"is none\): (.*)", speechocean("design", task, *on).out)
        assert [float(auc) for auc in re.findall(r"0\.\d+", cues)] == pytest.approx([0.5] * 4, abs=0.09)


@pytest.mark.slow
def test_from_real_voices_to_twins_an_experiment_and_its_results(speechocean, tmp_path):
    assert re.search(r"would store [1-9]", speechocean("twins", *SO762, "--dry-run").out)
    speechocean("twins", *SO762, *(part for e in (0.1, 0.3, 0.35, 0.4, 0.45) for part in ("--epsilon", e)))
    found = {
        f"{row['speaker_a']}/{row['speaker_b']}": row["epsilon"]
        for row in speechocean.sql("FROM voice_twins")
    }
    assert found == {
        "2244/9608": 0.4,
        "2327/2799": 0.4,
        "1109/2892": 0.4,
        "0024/2538": 0.45,
        "2355/2917": 0.45,
    }

    speechocean("design", "twins", *SO762, "--study", "twins")
    speechocean("export", "experiment", "--study", "twins", "--out", tmp_path / "out", "--answers")
    seconds = [soundfile.info(path).duration for path in (tmp_path / "out/upload/stimuli").iterdir()]
    assert np.median(seconds) == pytest.approx(3.2) and max(seconds) < 3.23

    # Simulated listeners: each is right on every trial but the twins', where one in four is.
    conditions = dict(pl.read_csv(tmp_path / "out/key.csv").select("trial_id", "condition").iter_rows())
    answers = {
        9000 + listener: [
            (row, "same" if conditions[row["trial_id"]] == "VT" and listener else row["answer"], 3)
            for row in read_sheet(tmp_path / f"out/upload/same_different_{1 + listener % 2}.csv")
        ]
        for listener in range(4)
    }
    (tmp_path / "gorilla.csv").write_text(gorilla_results(answers))
    mapping = tmp_path / "out/same_different.toml"
    speechocean("ingest", "responses", tmp_path / "gorilla.csv", "--study", "twins", "--mapping", mapping)
    rows = speechocean.sql(
        "SELECT condition, responses, accuracy FROM confidence_by_condition ORDER BY condition"
    )
    assert [tuple(row.values()) for row in rows] == [("DS", 40, 1), ("SS", 40, 1), ("VT", 40, 0.25)]

    assert "Embedded" in speechocean("score", "--study", "twins").err
    trials = connect(speechocean.folder).sql("FROM trial_scores JOIN trials USING (trial_id)")
    means = dict(trials.group_by("condition").agg(pl.col("score").mean()).iter_rows())
    assert means["DS"] < means["VT"] < means["SS"]


@pytest.mark.slow
def test_back_ends_trained_on_other_speakers_do_no_worse_than_cosine(speechocean):
    speechocean("design", "all-pairs", *SO762, "--study", "test", "--where", "split=test")
    for kind in ("plda", "cohort"):
        speechocean("train", kind, *SO762, "--name", kind, "--where", "split=train")
    for options in (
        (),
        ("--backend", "plda", "--system", "plda"),
        ("--snorm", "cohort", "--system", "snorm"),
    ):
        assert not speechocean("score", "--study", "test", *options).err
    speechocean("calibrate", "--study", "test", "--from", "plda")
    rows = {row["system"]: row for row in speechocean.sql("FROM system_performance")}
    assert rows["snorm"]["eer"] < rows["ecapa"]["eer"] and rows["plda"]["eer"] < rows["ecapa"]["eer"] + 0.005
    assert rows["plda-calibrated"]["cllr"] < rows["plda"]["min_cllr"] + 0.03
