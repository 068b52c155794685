import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from earwitness.analysis.listener_model import FOLDS, UNHEARD, Traits, contributions, fit_listeners, predicts

SPEAKERS = 30
FIRST, SECOND = np.triu_indices(SPEAKERS, 1)
FOLD, GROUPS = np.arange(SPEAKERS) % FOLDS, np.arange(len(FIRST)) % 2
TRAITS = Traits([], np.random.default_rng(0).normal(size=(SPEAKERS, 4)) * [1, 10, 100, 1])
DIFFERENCES = TRAITS.differences(FIRST, SECOND)
NOISE = np.random.default_rng(1).normal(size=len(FIRST))
TRIAL, LISTENER = np.divmod(np.arange(10 * len(FIRST)), 10)
ROWS = pl.DataFrame({"trial": TRIAL, "item": TRIAL, "listener": LISTENER}).with_columns(
    speakers=pl.concat_list(pl.Series(FIRST[TRIAL]), pl.Series(SECOND[TRIAL]))
)


def held_out(likeness):
    model = fit_listeners(DIFFERENCES, likeness, GROUPS, FOLD[FIRST], FOLD[SECOND])
    return model.score(TRAITS, FOLD, FIRST, SECOND)


def less_group_means(values, kept):
    frame = pl.DataFrame(values[kept]).with_columns(group=GROUPS[kept])
    return frame.select(pl.exclude("group") - pl.exclude("group").mean().over("group")).to_numpy()


@pytest.mark.parametrize("folds", [(UNHEARD, UNHEARD), (3, UNHEARD), (7, 7), (11, 2)])
def test_each_fit_is_scikit_learns_ridge_within_groups_without_its_folds(folds):
    likeness = NOISE + 5 * GROUPS - DIFFERENCES[:, 0]
    kept = ~np.isin(FOLD[FIRST], folds) & ~np.isin(FOLD[SECOND], folds)
    spread = less_group_means(DIFFERENCES, FIRST >= 0).std(0)
    expected = Ridge(1).fit(
        less_group_means(-DIFFERENCES / spread, kept), less_group_means(likeness, kept)[:, 0]
    )
    model = fit_listeners(DIFFERENCES, likeness, GROUPS, FOLD[FIRST], FOLD[SECOND])
    assert model.weights[folds] == pytest.approx(expected.coef_ / spread)


@given(st.integers(0, len(FIRST) - 1))
def test_no_answer_about_either_speaker_of_a_pair_moves_its_score(pair):
    two = [FIRST[pair], SECOND[pair]]
    theirs = np.isin(FIRST, two) | np.isin(SECOND, two)
    before, after = held_out(NOISE), held_out(NOISE + theirs * DIFFERENCES[:, 1])
    assert after[pair] == pytest.approx(before[pair], abs=1e-7)
    assert after != pytest.approx(before, abs=1e-3)


def test_held_out_scores_do_not_covary_with_noise():
    """Speakers who all seem more alike, or less, would pull each fit's mean against the pairs left out."""
    random, products = np.random.default_rng(2), []
    for _ in range(150):
        typical = random.normal(size=SPEAKERS)
        likeness = typical[FIRST] + typical[SECOND] + random.normal(size=len(FIRST))
        products.append(np.cov(held_out(likeness), likeness)[0, 1])
    assert abs(np.mean(products)) < 3 * np.std(products) / 150**0.5


def test_the_weights_intervals_hold_the_truth_though_speakers_and_listeners_differ():
    random, held = np.random.default_rng(3), []
    for _ in range(60):
        differences = Traits([], random.normal(size=(SPEAKERS, 4))).differences(FIRST, SECOND)
        typical, attention = random.normal(0, 0.4, SPEAKERS), random.normal(1, 0.3, 10)
        values = (typical[FIRST] + typical[SECOND])[TRIAL] - attention[LISTENER] * differences[TRIAL, 0]
        values += random.normal(size=len(TRIAL))
        means = values.reshape(-1, 10).mean(1)
        model = fit_listeners(differences, means, GROUPS, FOLD[FIRST], FOLD[SECOND])
        found = contributions(model, differences, GROUPS, ROWS.with_columns(value=values))
        true = np.array([differences[:, 0].std() / means.std(), 0, 0, 0])
        held += [*((found["low"].to_numpy() < true) & (true < found["high"].to_numpy()))]
    assert 0.91 < np.mean(held) < 0.995


def test_listeners_who_guess_are_seldom_found_to_be_predicted():
    random, found = np.random.default_rng(4), 0
    for _ in range(200):
        guesses = (random.random(len(TRIAL)) < random.uniform(0.3, 0.7, 10)[LISTENER]).astype(float)
        means = guesses.reshape(-1, 10).mean(1)
        found += predicts(held_out(means), means, GROUPS, ROWS.with_columns(value=guesses))
    assert found <= 10
