from itertools import combinations, count

import numpy as np
import polars as pl
import pytest
from commands import Commands
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from earwitness.api import connect
from earwitness.store.errors import UserError


def load(earwitness, folder, table, system, scale="similarity"):
    table.drop("score").write_csv(folder / "trials.csv")
    earwitness("ingest", "trials", folder / "trials.csv", "--study", "s")
    table.select("stimulus_a", "stimulus_b", "score").write_csv(folder / "scores.csv")
    earwitness(
        "ingest", "scores", folder / "scores.csv", "--study", "s", "--system", system, "--scale", scale
    )
    return connect(earwitness.folder)


def simulated_pairs():
    """All pairs of 8 speakers' 3 recordings. `score` is a natural-log ratio, and noise halves it."""
    random = np.random.default_rng(0)
    rows = [
        {"stimulus_a": a, "stimulus_b": b, "speaker_a": a[0], "speaker_b": b[0]}
        | {
            "condition": ["clean", "noisy"][n % 2],
            "score": random.normal((a[0] == b[0]) * (4 - 2 * (n % 2)) - 1.5),
        }
        for n, (a, b) in enumerate(combinations([f"{s}{u}" for s in "abcdefgh" for u in range(3)], 2))
    ]
    return pl.DataFrame(rows)


PAIRS = simulated_pairs()
SAME = (PAIRS["speaker_a"] == PAIRS["speaker_b"]).to_numpy()


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scales")
    earwitness, score = Commands(folder / "store"), pl.col("score")
    earwitness.load = lambda system, *scale, to: load(
        earwitness, folder, PAIRS.with_columns(to), system, *scale
    )
    for scale, converted in {"llr": score, "log10_lr": score / np.log(10), "lr": score.exp()}.items():
        earwitness.load(scale, scale, to=converted)
    return earwitness


@pytest.mark.lengthy
def test_a_group_has_the_figures_of_its_subset_and_of_its_pairs_alone(store, earwitness, tmp_path):
    db = connect(store.folder)
    alone = load(earwitness, tmp_path, PAIRS.filter(condition="noisy"), "llr", "llr")
    for name, options in {
        "detection_metrics": {},
        "det_points": {},
        "tippett_points": {},
        "speaker_pair_scores": {},
        "speaker_error_rates": {"threshold": 0},
        "group_error_rates": {"threshold": 0, "by": "corpus"},
        "error_rate_intervals": {"threshold": 0},
    }.items():
        grouped = getattr(db, name)("s", "llr", group_by="condition", **options)
        assert set(grouped["condition"]) == {"clean", "noisy"}
        for found in (
            grouped.filter(condition="noisy").drop("condition"),
            getattr(db, name)("s", "llr", subset="condition=noisy", **options),
        ):
            assert_frame_equal(found, getattr(alone, name)("s", **options))
    with pytest.raises(UserError, match="Did you mean 'noisy'"):
        db.det_points("s", subset="condition=nosy")


def test_ratios_give_the_same_answers_on_each_of_their_scales(store):
    db, scores = connect(store.folder), PAIRS["score"].to_numpy()
    cllr = (np.log2(1 + np.exp(-scores[SAME])).mean() + np.log2(1 + np.exp(scores[~SAME])).mean()) / 2
    for system, even_odds, natural in (("llr", 0, 1), ("log10_lr", 0, np.log(10)), ("lr", 1, None)):
        metrics = db.detection_metrics("s", system).row(0, named=True)
        assert metrics["cllr"] == pytest.approx(cllr)
        errors = db.group_error_rates("s", system, by="corpus", threshold=even_odds).row(0, named=True)
        assert (errors["misses"], errors["false_alarms"]) == (
            (scores[SAME] < 0).sum(),
            (scores[~SAME] >= 0).sum(),
        )
        stated = db.speaker_error_rates("s", system, threshold=metrics["threshold"])
        assert stated["misses"].equals(db.speaker_error_rates("s", system)["misses"])
        mean = stated["target_mean"][0] * natural if natural else np.log(stated["target_mean"][0])
        assert mean == pytest.approx(PAIRS.filter(speaker_a="a", speaker_b="a")["score"].mean())
        assert db.tippett_points("s", system)["log10_lr"][0] == pytest.approx(scores.min() / np.log(10))


SYSTEMS = (f"moved{number}" for number in count())


@pytest.mark.lengthy
@settings(max_examples=4)
@given(shift=st.floats(-1000, 1000), factor=st.floats(0.001, 1000), turned=st.booleans())
def test_no_rate_or_ranking_changes_when_scores_are_shifted_or_scaled(store, shift, factor, turned):
    moved = (pl.col("score") * factor + shift) * (-1 if turned else 1)
    db = store.load(system := next(SYSTEMS), "distance" if turned else "similarity", to=moved)
    on_the_scale = ("system", "threshold", "cllr", "score", "log10_lr", "target_mean", "nontarget_mean")
    for name in (
        "detection_metrics",
        "det_points",
        "tippett_points",
        "speaker_error_rates",
        "speaker_pair_scores",
        "error_rate_intervals",
    ):
        before, after = (
            getattr(db, name)("s", each).drop(on_the_scale, strict=False) for each in ("llr", system)
        )
        assert_frame_equal(before, after)


def test_spoofs_are_neither_targets_nor_nontargets(earwitness, tmp_path):
    """Attack A01 always gets through, and A02 never. Each is filed under the speaker whom it imitates."""
    rows = [
        ("ann", test, "ann", speaker, truth, condition, score)
        for test, speaker, truth, condition, score in [
            ("real1", "ann", "same", "bonafide", 2),
            ("real2", "bea", "different", "bonafide", -2),
            ("clone1", "ann", "spoof", "A01", 3),
            ("clone2", "ann", "spoof", "A02", 0),
        ]
    ]
    columns = ["stimulus_a", "stimulus_b", "speaker_a", "speaker_b", "truth", "condition", "score"]
    db = load(earwitness, tmp_path, pl.DataFrame(rows, columns, orient="row"), "x")
    fields = "targets nontargets spoofs eer spoofEer spoofAcceptRate"
    data = earwitness.graphql(f"""{{
        all: detectionMetrics(study: "s") {{ {fields} }}
        genuine: detectionMetrics(study: "s", subset: "condition=bonafide") {{ {fields} }}
        each: detectionMetrics(study: "s", groupBy: "condition") {{ {fields} }}
    }}""")
    assert {name: [tuple(row.values()) for row in rows] for name, rows in data.items()} == {
        "all": [(1, 1, 2, 0, 0.5, 0.5)],
        "genuine": [(1, 1, 0, 0, None, None)],
        "each": [(0, 0, 1, None, 1, 1), (0, 0, 1, None, 0, 0), (1, 1, 0, 0, None, None)],
    }
    assert db.system_performance().select("spoofs", "spoof_eer", "spoof_accept_rate").row(0) == (2, 0.5, 0.5)
    ann = db.speaker_error_rates("s").row(0, named=True)
    assert (ann["targets"], ann["target_mean"], ann["spoofs"], ann["spoof_accept_rate"]) == (1, 2, 2, 0.5)
    assert db.speaker_pair_scores("s")["score"].to_list() == [2, -2]
    assert db.tippett_points("s")["spoof_share"].to_list() == [1, 0.5]
