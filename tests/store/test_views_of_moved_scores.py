"""No correlation, ranking or comparison in any view depends on the origin or the unit of the scores."""

import numpy as np
import polars as pl
import pytest
from commands import Commands
from hypothesis import given, settings
from hypothesis import strategies as st
from paper_fixtures import ingest
from polars.testing import assert_frame_equal

from earwitness.api import connect
from earwitness.store.snapshot import catalog

VOICES = [f"{speaker}{take}" for speaker in "abcde" for take in range(3)]
# These columns show the scores themselves. Every other column of every view must stay as it is.
ON_THE_SCALE = [
    "system",
    "score",
    "likeness",
    "target_score_mean",
    "nontarget_score_mean",
    "score_id",
    "batch",
]


def simulated_answers(random):
    """Six listeners who guess, in every task."""
    pairs = [random.choice(VOICES, 2, replace=False) for _ in range(30)] + [("a0", "a1"), ("b0", "b2")]
    lineups = [
        (f"{speakers[0]}0", "|".join(f"{speaker}{random.integers(1, 3)}" for speaker in speakers[first:][:3]))
        for first in (0, 1) * 8
        for speakers in [random.permutation(list("abcde"))]
    ]
    triplets = ["|".join(random.choice(VOICES, 3, replace=False)) for _ in range(20)]
    rows = []
    for listener in range(6):
        for a, b in pairs:
            answer = random.choice(["same", "different"])
            rows.append({"listener": listener, "stimulus_a": a, "stimulus_b": b, "response": answer})
        for probe, lineup in lineups:
            pick = random.choice(["absent", "1", "2", "3"])
            rows.append({"listener": listener, "probe": probe, "lineup": lineup, "response": pick})
        rows += (
            {"listener": listener, "voices": v, "response": str(random.integers(1, 4))} for v in triplets
        )
        for voice in VOICES[:9]:
            rows.append({"listener": listener, "trial": "t", "stimulus": voice, "group": random.integers(3)})
    return pl.DataFrame(rows, infer_schema_length=None)


@pytest.mark.slow
@settings(max_examples=2)
@given(
    seed=st.integers(0, 2**32), shift=st.sampled_from([1, -7.3, 250]), factor=st.sampled_from([3.7, 0.01, 40])
)
def test_shifted_and_scaled_scores_give_the_same_answers(tmp_path_factory, seed, shift, factor):
    random, earwitness = np.random.default_rng(seed), Commands(tmp_path_factory.mktemp("moved") / "store")
    ingest(earwitness, "responses", simulated_answers(random), "s", "--pattern", "(?P<speaker>[a-e])")
    pairs = pl.DataFrame(
        [(a, b) for a in VOICES for b in VOICES if a < b], ["stimulus_a", "stimulus_b"], orient="row"
    )
    same = (pairs["stimulus_a"].str.head(1) == pairs["stimulus_b"].str.head(1)).to_numpy()
    scores = (random.integers(8, size=pairs.height) + 3 * same) / 10  # few values, so that many leads tie
    ingest(earwitness, "scores", pairs.with_columns(score=scores), "s", "--system", "given")
    ingest(earwitness, "scores", pairs.with_columns(score=scores * factor + shift), "s", "--system", "moved")

    db = connect(earwitness.folder)
    for view in catalog.views().values():
        if {"study", "system"} <= view.columns.keys():
            rows = db.view(view.name)
            before, after = (
                rows.filter(system=name).drop(ON_THE_SCALE, strict=False) for name in ("given", "moved")
            )
            assert before.height, view.name
            assert_frame_equal(before, after, rel_tol=1e-6, abs_tol=1e-6)
    assert set(db.human_machine_correlation(task="lineup")["subset"]) == {"same", "different"}
