"""The main views on random studies, and on real ones, against a computation that shares no code with them."""

import numpy as np
import pandas as pd
import pytest
from commands import Commands
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from study_fixtures import MAPPINGS


def per_speaker(responses):
    """Counts and d′ from columns speaker_a, speaker_b and said_same."""
    responses = responses.assign(target=responses.speaker_a == responses.speaker_b)
    owned = pd.concat(
        [
            responses.assign(speaker=responses.speaker_a),
            responses[~responses.target].assign(speaker=responses.speaker_b[~responses.target]),
        ]
    )
    expected = {}
    for speaker, rows in owned.groupby("speaker"):
        same, different = rows.said_same[rows.target], rows.said_same[~rows.target]
        z = [stats.norm.ppf((part.sum() + 0.5) / (len(part) + 1)) for part in (same, different)]
        d_prime = approx(z[0] - z[1], abs=1e-12) if len(same) and len(different) else None
        expected[speaker] = (len(same), same.sum(), len(different), (~different).sum(), d_prime)
    return expected


def published_per_speaker(earwitness):
    columns = ("target_responses", "hits", "nontarget_responses", "correct_rejections", "d_prime")
    return {
        row["speaker"]: tuple(map(row.get, columns)) for row in earwitness.sql("FROM speaker_sensitivity")
    }


@pytest.mark.lengthy
@settings(max_examples=6)
@given(seed=st.integers(0, 2**32), size=st.integers(40, 400))
def test_random_studies(tmp_path_factory, seed, size):
    random, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("random")
    a, b = random.integers(12, size=(2, size))
    rows = pd.DataFrame({"a": a, "b": b, "listener": random.integers(6, size=size)}).query("a != b")
    rows = rows.assign(
        stimulus_a="u" + rows.a.astype(str),
        stimulus_b="u" + rows.b.astype(str),
        speaker_a=(rows.a // 3).astype(str),
        speaker_b=(rows.b // 3).astype(str),
        said_same=random.random(len(rows)) < 0.5,
        confidence=random.integers(1, 6, len(rows)),
        low=np.minimum(rows.a, rows.b),
        high=np.maximum(rows.a, rows.b),
    )
    rows["response"] = np.where(rows.said_same, "same", "different")
    rows["score"] = (rows.low * 7 + rows.high * 3) % 11  # with ties
    rows.to_csv(folder / "responses.csv", index=False)
    rows[["stimulus_a", "stimulus_b", "score"]].to_csv(folder / "scores.csv", index=False)
    earwitness = Commands(folder / "store")
    earwitness("ingest", "responses", folder / "responses.csv", "--study", "s", "--confidence-scale", "1:5")
    earwitness("ingest", "scores", folder / "scores.csv", "--study", "s", "--system", "y")
    earwitness("exclude", rows.listener.iloc[0], "--study", "s", "--reason", "asleep")
    rows = rows[rows.listener != rows.listener.iloc[0]]

    assert published_per_speaker(earwitness) == per_speaker(rows)
    rows = rows.assign(similarity=(rows.confidence - 1) * np.where(rows.said_same, 1, -1))
    different = rows[rows.speaker_a != rows.speaker_b]
    (found,) = earwitness.sql("FROM confidence_by_condition WHERE condition = 'different'")
    assert (found["confidence_mean"], found["confidence_sd"], found["similarity_median"]) == approx(
        (different.confidence.mean(), different.confidence.std(), different.similarity.median())
    )
    for subset, part in (("all", rows), ("different", different)):
        points = part.groupby(["low", "high"])[["similarity", "score"]].mean()
        (found,) = earwitness.sql(
            f"FROM human_machine_correlation WHERE measure = 'similarity' AND subset = '{subset}'"
        )
        assert found["trials"] == len(points)
        assert found["pearson_r"] == approx(stats.pearsonr(points.similarity, points.score)[0], abs=1e-9)
        assert found["spearman_rho"] == approx(stats.spearmanr(points.similarity, points.score)[0], abs=1e-9)


def test_voxsim(voxsim_store, test_data):
    (task,) = voxsim_store.sql("FROM task_performance")
    assert (task["hits"], task["target_responses"]) == (11_968, 17_848)
    assert (task["correct_rejections"], task["nontarget_responses"]) == (29_713, 32_116)
    raw = pd.read_csv(
        test_data / "listeners/voxsim/voxsim_train_list_raw.txt", names=["a", "b", "same", "who", "rating"]
    )
    expected = per_speaker(
        pd.DataFrame({"speaker_a": raw.a.str[:7], "speaker_b": raw.b.str[:7], "said_same": raw.rating > 3})
    )
    assert len(expected) == 1_142
    assert published_per_speaker(voxsim_store) == expected


def test_voice_parade(earwitness, test_data):
    parade = test_data / "listeners/voice_parade/VoiceLineUp.csv"
    earwitness("ingest", "responses", parade, "--study", "s", "--mapping", MAPPINGS / "voice_parade.toml")
    (task,) = earwitness.sql("FROM task_performance")
    assert (task["hits"], task["target_responses"]) == (17, 44)
    assert (task["correct_rejections"], task["nontarget_responses"], task["chance"]) == (3, 48, approx(0.1))
    # 41 of 44 witnesses picked someone with the target present, and 45 of 48 without.
    assert task["criterion"] == approx(-(stats.norm.ppf(41.5 / 45) + stats.norm.ppf(45.5 / 49)) / 2)


def test_commonvoice_audit_from_graphql_and_the_view_alike(earwitness, test_data):
    audit = test_data / "listeners/commonvoice_audit/audit_r2.csv"
    options = ("--study", "s", "--mapping", MAPPINGS / "commonvoice_audit.toml")
    earwitness("ingest", "responses", audit, *options)
    earwitness("ingest", "scores", audit, "--system", "resnet", *options)
    (row,) = earwitness.sql("FROM human_machine_correlation WHERE measure = 'same_rate'")
    assert (row["trials"], row["pearson_r"]) == (146, approx(0.4787, abs=5e-5))
    data = earwitness.graphql(
        '{ humanMachineCorrelation(measure: "same_rate") { nodes { trials pearsonR } } }'
    )
    assert data["humanMachineCorrelation"]["nodes"] == [{"trials": 146, "pearsonR": row["pearson_r"]}]


@pytest.mark.lengthy
def test_voxsrc2021(earwitness, test_data):
    folder = test_data / "scores/voxsrc2021"
    earwitness("ingest", "trials", folder / "trials.txt", "--study", "s")
    earwitness("ingest", "scores", folder / "scores.txt", "--study", "s", "--system", "baseline")
    (row,) = earwitness.sql("FROM system_performance")
    assert (row["eer"], row["eer_hull"]) == approx((0.05177, 0.05161), abs=5e-6)
    assert (row["min_dcf"], row["cllr"], row["unscored"]) == (approx(0.2928, abs=5e-5), None, 0)
