from itertools import combinations

import numpy as np
import pytest
from scipy.stats import norm
from simulated_voices import KEYS, VECTORS, add_enrolment, cosine, load_voices, write_audio

from earwitness.analysis.plda import train_plda
from earwitness.api import connect

pytestmark = pytest.mark.lengthy

SIM = ("--model", "sim")
TRAIN = ("--corpus", "voices", *SIM, "--where", "split=train")
TEST_PAIRS = ("design", "all-pairs", "--corpus", "voices", "--study", "all", "--where", "split=test")


def scores(earwitness, study, system="sim"):
    rows = earwitness.sql(f"FROM scores WHERE study = '{study}' AND system = '{system}'")
    return {(row["stimulus_a"], row["stimulus_b"]): row["score"] for row in rows}


def list_pairs(earwitness, tmp_path, study, pairs):
    (tmp_path / "trials.csv").write_text("stimulus_a,stimulus_b\n" + "".join(f"{a},{b}\n" for a, b in pairs))
    earwitness("ingest", "trials", tmp_path / "trials.csv", "--study", study, "--corpus", "voices")


def test_all_pairs_get_their_cosine_and_a_rerun_changes_nothing(voices):
    assert "stored 1,770" in voices(*TEST_PAIRS).out
    voices("score", "--study", "all", *SIM)
    assert scores(voices, "all") == pytest.approx(
        {p: cosine(*p) for p in combinations(KEYS[:60], 2)}, abs=1e-7
    )
    before = voices.sql("FROM snapshot")
    assert "stored 0, already had 1,770" in voices(*TEST_PAIRS).out
    assert "stored 0, already had 1,770" in voices("score", "--study", "all", *SIM).out
    assert voices.sql("FROM snapshot") == before


def test_too_many_pairs_are_refused(voices, monkeypatch):
    monkeypatch.setattr("earwitness.ingest.designs.all_pairs.MOST_PAIRS", 1000)
    assert "1,770 pairs, and the limit is 1,000 (45 utterances)" in voices(*TEST_PAIRS, fails=True).err


@pytest.mark.parametrize("options", [(), ("--backend", "p"), ("--backend", "p", "--snorm", "c")])
def test_one_pair_then_a_hundred_others_then_that_pair_again(voices, tmp_path, options):
    voices("train", "plda", *TRAIN, "--name", "p")
    voices("train", "cohort", *TRAIN, "--name", "c")
    pair, others = ("s00/u0", "s02/u3"), list(combinations(KEYS[:60], 2))[::17]
    for study, pairs in {"alone": [pair], "crowd": [*others, pair], "again": [pair]}.items():
        list_pairs(voices, tmp_path, study, pairs)
        voices("score", "--study", study, *SIM, *options)
    assert len({scores(voices, study)[pair] for study in ("alone", "crowd", "again")}) == 1


def test_lineups_and_sorts_are_scored_throughout(voices):
    for task in ("lineup", "sort"):
        voices("design", task, "--corpus", "voices", "--study", "s", "--target-count", 2)
    voices("score", "--study", "s", *SIM)
    rows = voices.sql("FROM trial_scores")
    assert {row["task"] for row in rows} == {"lineup", "sort"}
    assert [row["score"] for row in rows] == pytest.approx(
        [cosine(r["stimulus_a"], r["stimulus_b"]) for r in rows], abs=1e-7
    )


def test_missing_vectors_are_counted_and_named(earwitness):
    load_voices(earwitness.folder, without=["s00/u1"])
    earwitness(*TEST_PAIRS)
    earwitness("train", "cohort", *TRAIN, "--name", "c")
    outcome = earwitness("score", "--study", "all", *SIM, "--snorm", "c", fails=True)
    assert "stored 1,711" in outcome.out and "left out 59" in outcome.out and "'s00/u1'" in outcome.err
    assert earwitness.sql("SELECT unscored FROM system_performance") == [{"unscored": 59}]


def test_enrolments_of_one_and_three_clips_with_fewer_speakers_than_dimensions(voices, tmp_path):
    three = ["s00/u0", "s00/u1", "s00/u2"]
    add_enrolment(voices.folder, "one", three[:1])
    add_enrolment(voices.folder, "three", three)
    list_pairs(voices, tmp_path, "e", [(a, "s00/u4") for a in ("one", "three", "s00/u0")])
    assert "12 speakers, in 11 dimensions" in voices("train", "plda", *TRAIN, "--name", "p").out
    voices("score", "--study", "e", *SIM)
    assert not voices("score", "--study", "e", *SIM, "--backend", "p", "--system", "plda").err
    by_cosine, by_plda = scores(voices, "e"), scores(voices, "e", "plda")
    mean = np.mean([VECTORS[key] for key in three], axis=0)
    assert by_cosine["three", "s00/u4"] == pytest.approx(cosine(mean, "s00/u4"), abs=1e-6)
    assert by_plda["one", "s00/u4"] == by_plda["s00/u0", "s00/u4"]

    # The test vector's density given the three, over its density given none, a dimension at a time.
    plda = train_plda(np.array([VECTORS[key] for key in KEYS[60:]]), np.arange(60) // 5)
    *enrolled, test = plda.project(np.array([VECTORS[key] for key in [*three, "s00/u4"]]))
    doubt = 1 / (1 / plda.between + 3)
    expected = norm.logpdf(test, doubt * sum(enrolled), np.sqrt(1 + doubt)) - norm.logpdf(
        test, 0, np.sqrt(1 + plda.between)
    )
    assert by_plda["three", "s00/u4"] == pytest.approx(expected.sum(), abs=1e-6)
    assert voices.sql("SELECT scale FROM systems WHERE system = 'plda'") == [{"scale": "llr"}]


def test_an_enrolment_is_never_scored_from_only_some_of_its_members(earwitness, tmp_path):
    load_voices(earwitness.folder, without=["s00/u1"])
    add_enrolment(earwitness.folder, "two", ["s00/u0", "s00/u1"])
    list_pairs(earwitness, tmp_path, "e", [("two", "s00/u4")])
    assert "'two'" in earwitness("score", "--study", "e", *SIM, fails=True).err


def test_s_norm_uses_the_cohorts_speaker_means(voices, tmp_path):
    pair = ("s00/u0", "s01/u0")
    list_pairs(voices, tmp_path, "s", [pair])
    voices("train", "cohort", *TRAIN, "--name", "c")
    voices("score", "--study", "s", *SIM, "--snorm", "c", "--top", 6)
    cohort = np.array([VECTORS[key] for key in KEYS[60:]]).reshape(12, 5, -1).mean(axis=1)
    best = [sorted(cosine(key, mean) for mean in cohort)[-6:] for key in pair]
    expected = np.mean([(cosine(*pair) - np.mean(side)) / np.std(side) for side in best])
    assert scores(voices, "s")[pair] == pytest.approx(expected, abs=1e-5)


def test_scoring_the_training_speakers_brings_a_warning(voices):
    voices("train", "plda", "--corpus", "voices", *SIM, "--name", "p", "--where", "age>29")
    voices(*TEST_PAIRS)
    assert (
        "trained on 2 of these 12 speakers ('s10', 's11')"
        in voices("score", "--study", "all", *SIM, "--backend", "p").err
    )


def test_a_name_stays_bound_to_what_it_first_meant(voices):
    voices(*TEST_PAIRS)
    voices("train", "plda", *TRAIN, "--name", "p")
    assert "already had 1" in voices("train", "plda", *TRAIN, "--name", "p").out
    assert (
        "another --name" in voices("train", "plda", *TRAIN, "--name", "p", "--dimensions", 4, fails=True).err
    )
    voices("score", "--study", "all", *SIM)
    refusal = voices("score", "--study", "all", *SIM, "--backend", "p", "--replace", fails=True).err
    assert "model 'sim' with back end 'cosine'" in refusal and "--system" in refusal


def test_calibration_gives_ratios_near_their_best(voices):
    voices("design", "all-pairs", "--corpus", "voices", "--study", "all")
    voices("score", "--study", "all", *SIM)
    voices("calibrate", "--study", "all", "--from", "sim")
    raw, calibrated = connect(voices.folder).system_performance().to_dicts()
    assert raw["cllr"] is None and calibrated["system"] == "sim-calibrated"
    assert calibrated["cllr"] < raw["min_cllr"] + 0.05
    assert "stored 0" in voices("calibrate", "--study", "all", "--from", "sim").out


def test_calibration_uses_stated_truths_and_distances(earwitness, tmp_path):
    random = np.random.default_rng(0)
    rows = [
        f"a{n},b{n},{random.normal(5 - 2 * (n % 2)):.3f},{['different', 'same'][n % 2]}\n"
        for n in range(2000)
    ]
    (tmp_path / "s.csv").write_text("stimulus_a,stimulus_b,score,truth\n" + "".join(rows))
    earwitness("ingest", "scores", tmp_path / "s.csv", "--study", "s", "--system", "d", "--scale", "distance")
    assert "no known speaker" in earwitness("calibrate", "--study", "s", "--from", "d", "--system", "c").err
    distances, ratios = (np.array([v for _, v in sorted(scores(earwitness, "s", y).items())]) for y in "dc")
    assert np.polyfit(distances, ratios, 1) == pytest.approx([-2, 8], rel=0.1)


def test_a_changed_file_takes_its_raw_and_calibrated_scores_with_it(earwitness, tmp_path):
    for number in range(0, 60, 5):
        for take in range(2):
            write_audio(tmp_path / f"audio/s{number}/{take}.wav", number + take)
    earwitness("ingest", "corpus", tmp_path / "audio", "--corpus", "voices")
    earwitness("embed", "--corpus", "voices", "--model", "phonetic")
    earwitness("design", "all-pairs", "--corpus", "voices", "--study", "all")
    earwitness("score", "--study", "all", "--model", "phonetic")
    earwitness("calibrate", "--study", "all", "--from", "phonetic")
    write_audio(tmp_path / "audio/s0/0.wav", 77)
    assert "'s0/0'" in earwitness("score", "--study", "all", "--model", "phonetic", fails=True).err
    # The calibration was fitted to the scores that went, so none of it stays.
    left = earwitness.sql("SELECT system, unscored FROM system_performance")
    assert left == [{"system": "phonetic", "unscored": 23}]


def test_replaced_scores_take_their_calibration_with_them(earwitness, tmp_path):
    def load(shift, *options, **expected):
        rows = [f"a{n},b{n},{n % 7 + shift * (n % 2)},{['different', 'same'][n % 2]}\n" for n in range(200)]
        (tmp_path / "s.csv").write_text("stimulus_a,stimulus_b,score,truth\n" + "".join(rows))
        return earwitness("ingest", "scores", tmp_path / "s.csv", "--study", "s", *options, **expected)

    load(1, "--system", "raw")
    earwitness("calibrate", "--study", "s", "--from", "raw", "--system", "c")
    assert "earwitness computed" in load(1, "--system", "c", fails=True).err
    assert "`calibrate` again" in load(3, "--system", "raw", "--replace").err
    assert earwitness.sql("SELECT system FROM system_performance") == [{"system": "raw"}]
