"""The interval of Krippendorff's α, against the jackknife where listeners are the main source of error."""

import numpy as np
import polars as pl
from paper_fixtures import ingest, word
from pytest import approx
from scipy.special import stdtrit

from earwitness.api import connect


def alpha(trial, same):
    raters, given = np.bincount(trial), np.bincount(trial, same)
    raters, given = raters[raters > 1], given[raters > 1]
    total, all_given = raters.sum(), given.sum()
    return 1 - (given * (raters - given) / (raters - 1)).sum() * (total - 1) / (
        all_given * (total - all_given)
    )


def test_the_interval_allows_fully_for_listeners_where_each_trial_has_only_three(earwitness):
    random, trial = np.random.default_rng(0), np.repeat(np.arange(3000), 3)
    listener = random.random((3000, 30)).argsort()[:, :3].ravel()
    same = (trial % 2 == 0) == (random.random(len(trial)) < np.linspace(0.55, 1, 30)[listener])
    rows = pl.DataFrame({"listener": listener, "trial": trial}).with_columns(response=word(pl.Series(same)))
    ingest(earwitness, "responses", rows, "s")
    found = connect(earwitness.folder).listener_agreement_intervals(coefficient="krippendorff_alpha")
    value, low, high = found.select("agreement", "agreement_low", "agreement_high").row(0)
    without = [alpha(trial[listener != each], same[listener != each]) for each in range(30)]
    assert value == approx(alpha(trial, same))
    assert (high - low) / 2 == approx(stdtrit(29, 0.975) * np.std(without) * 29**0.5, rel=0.12)
