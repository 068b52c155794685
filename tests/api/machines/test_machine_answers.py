import shutil
from itertools import combinations, product

import numpy as np
import pytest
from commands import Commands
from simulated_voices import KEYS, cosine, load_voices
from sklearn.metrics import roc_curve

from earwitness.api import connect
from earwitness.api.machines import neighbours
from earwitness.store.errors import UserError

PAIRS = list(combinations(KEYS[:60], 2))
SCORES = np.array([cosine(*pair) for pair in PAIRS]).round(8)
SAME = np.array([a[:3] == b[:3] for a, b in PAIRS])


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """All pairs of 12 speakers, scored by `sim`, and by `far` as the same numbers on a distance scale."""
    folder = tmp_path_factory.mktemp("scored")
    earwitness = Commands(folder / "store")
    load_voices(earwitness.folder, without=["s23/u4"])
    earwitness("design", "all-pairs", "--corpus", "voices", "--study", "all", "--where", "split=test")
    earwitness("score", "--study", "all", "--model", "sim")
    rows = "".join(f"{a},{b},{-score:.8f}\n" for (a, b), score in zip(PAIRS, SCORES, strict=True))
    (folder / "far.csv").write_text("stimulus_a,stimulus_b,score\n" + rows)
    earwitness(
        "ingest", "scores", folder / "far.csv", "--study", "all", "--system", "far", "--scale", "distance"
    )
    return earwitness


@pytest.fixture(scope="module")
def db(scored):
    return connect(scored.folder)


def mean_distance(a, b):
    return np.mean(
        [1 - cosine(f"{a}/u{i}", f"{b}/u{j}") for i, j in product(range(5), repeat=2) if a != b or i != j]
    )


@pytest.mark.parametrize(("system", "sign"), [("sim", 1), ("far", -1)])
def test_det_and_tippett_points_are_the_rates_at_their_thresholds(db, system, sign):
    points = db.det_points("all", system, points=30)
    assert 20 <= points.height <= 30
    assert points.row(0)[3:] == (1, 0) and points.row(-1)[2:] == (None, 0, 1)
    for _, _, threshold, false_alarms, misses in points.head(-1).iter_rows():
        accepted = sign * threshold <= SCORES
        assert (false_alarms, misses) == pytest.approx((accepted[~SAME].mean(), 1 - accepted[SAME].mean()))
    for row in db.tippett_points("all", system, points=5).to_dicts():
        assert row["same_share"] == pytest.approx((SCORES[SAME] >= sign * row["score"]).mean())
        assert row["log10_lr"] is None


def test_min_dcf_takes_any_prior(scored):
    false_alarm, hit, _ = roc_curve(SAME, SCORES)
    rows = scored.graphql('{ detectionMetrics(study: "all", pTarget: 0.9) { minDcf threshold } }')[
        "detectionMetrics"
    ]
    assert [row["minDcf"] for row in rows] == pytest.approx([min(9 * (1 - hit) + false_alarm)] * 2)
    assert rows[0]["threshold"] == -rows[1]["threshold"]


@pytest.mark.parametrize(("system", "sign"), [("sim", 1), ("far", -1)])
def test_errors_by_speaker_and_by_group(db, system, sign):
    rows = db.speaker_error_rates("all", system, threshold=sign * 0.9).to_dicts()
    assert len(rows) == 12
    for row in rows:
        own = np.array([row["speaker"] in (a[:3], b[:3]) for a, b in PAIRS])
        assert (row["targets"], row["nontargets"]) == (10, 275)
        assert row["misses"] == (SCORES[own & SAME] < 0.9).sum()
        assert row["false_alarm_rate"] == pytest.approx((SCORES[own & ~SAME] >= 0.9).mean())
        assert row["nontarget_mean"] == pytest.approx(sign * SCORES[own & ~SAME].mean())
    own, others = (sign * np.array([row[name] for row in rows]) for name in ("target_mean", "nontarget_mean"))
    ranks = zip(own.argsort().argsort() // 3, others.argsort().argsort() // 3, strict=True)
    zoo = {(3, 0): "dove", (3, 3): "chameleon", (0, 0): "phantom", (0, 3): "worm"}
    assert [row["animal"] for row in rows] == [zoo.get(quarters) for quarters in ranks]

    female = np.array([int(a[1:3]) % 2 == int(b[1:3]) % 2 == 0 for a, b in PAIRS])
    group = db.group_error_rates("all", system, threshold=sign * 0.5).row(0, named=True)
    assert (group["group"], group["targets"], group["nontargets"]) == ("f", 60, 375)
    assert group["false_alarms"] == (SCORES[female & ~SAME] >= 0.5).sum() > 0


def test_a_group_of_everyone_has_the_systems_own_figures(db):
    (group,) = db.group_error_rates("all", "sim", by="split").to_dicts()
    assert group["eer"] == db.system_performance(system="sim")["eer"].item()
    assert group["miss_rate"] == pytest.approx(group["false_alarm_rate"], abs=0.01)
    assert db.group_error_rates("all", by="variety").is_empty()


def test_speaker_distances_agree_between_vectors_and_scores(db):
    matrix = db.speaker_distances("voices", "sim", speakers=["s00", "s02"])
    expected = [mean_distance(a, b) for a, b in product(["s00", "s02"], repeat=2)]
    assert matrix["distance"].to_list() == pytest.approx(expected)
    scores = db.speaker_pair_scores("all", "sim", speakers=["s00", "s02"]).sort("speaker_a", "speaker_b")
    assert (1 - scores["score"]).to_list() == pytest.approx([expected[0], expected[1], expected[3]], abs=1e-7)
    with pytest.raises(UserError, match="no speaker 's99'"):
        db.speaker_pair_scores("all", speakers=["s00", "s99"])


def test_a_matrix_of_too_many_speakers_is_refused_before_any_vector_is_read(db, monkeypatch):
    speakers = db.speaker_distances("voices", "sim")["speaker_a"].n_unique()
    monkeypatch.setattr(neighbours, "MOST_IN_A_MATRIX", speakers - 1)
    monkeypatch.delattr(neighbours, "_speakers")
    with pytest.raises(UserError, match=f"and these are {speakers}\\."):
        db.speaker_distances("voices", "sim")


def test_every_root_field_answers(scored):
    on = 'corpus: "voices", model: "sim"'
    data = scored.graphql(f"""{{
        nearestSpeakers({on}, speaker: "s03", first: 3, sameSex: true) {{ speakerB sexB }}
        closestSpeakers({on}, first: 2) {{ speakerA speakerB mayBeOnePerson }}
        nearestUtterances({on}, utterance: "s00/u0", first: 7, otherSpeakers: true) {{ utterance }}
        speakerDistances({on}) {{ distance }}
        detPoints(study: "all", points: 2) {{ threshold missRate }}
        tippettPoints(study: "all", points: 2) {{ log10Lr sameShare }}
        speakerErrorRates(study: "all") {{ speaker animal misses }}
        groupErrorRates(study: "all") {{ group eer }}
        speakerPairScores(study: "all") {{ speakerA score }}
    }}""")
    assert [len(rows) for rows in data.values()] == [3, 2, 7, 576, 4, 2, 24, 4, 156]
    assert data["nearestSpeakers"][0]["speakerB"] == "s01" and {
        r["sexB"] for r in data["nearestSpeakers"]
    } == {"m"}
    assert {tuple(row.values()) for row in data["closestSpeakers"]} == {
        ("s00", "s02", False),
        ("s01", "s03", False),
    }
    ranking = sorted(KEYS[5:-1], key=lambda key: -cosine("s00/u0", key))
    assert [row["utterance"] for row in data["nearestUtterances"]] == ranking[:7]


def test_mistakes_are_named(db, scored, tmp_path):
    for ask, message in [
        (lambda: db.det_points("al"), "Did you mean 'all'"),
        (lambda: db.det_points("all", points=1), "between 2 and"),
        (lambda: db.group_error_rates("all", by="spilt"), "Did you mean 'split'"),
        (lambda: db.nearest_speakers("voices", "sim", "s1"), "no speaker with vectors"),
        (lambda: db.nearest_utterances("voices", "sim", "s23/u4"), "with a vector"),
    ]:
        with pytest.raises(UserError, match=message):
            ask()
    shutil.copy(scored.folder / "analytics.duckdb", tmp_path)
    assert connect(tmp_path).det_points("all").equals(db.det_points("all"))
    with pytest.raises(UserError, match="needs the vectors"):
        connect(tmp_path).closest_speakers("voices", "sim")
