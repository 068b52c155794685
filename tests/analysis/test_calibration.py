import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from earwitness.analysis.calibration import cross_calibrate, fit_calibration
from earwitness.analysis.undefined import Undefined


def test_gaussian_scores_get_their_true_ratios():
    random = np.random.default_rng(0)
    line = fit_calibration(random.normal(1003, 2, (40_000, 1)), random.normal(999, 2, (200_000, 1)))
    assert line(np.array([[999], [1001], [1003]])) == pytest.approx([-2, 0, 2], abs=0.04)


@pytest.mark.parametrize("gaps", [[1], [50], [1, -0.5, 0], [50, 1]])
def test_the_fit_equals_scikit_learn_even_when_the_scores_separate(gaps):
    random = np.random.default_rng(0)
    targets, nontargets = random.normal(gaps, 1, (30, len(gaps))), random.normal(0, 1, (200, len(gaps)))
    belief, weight = np.repeat([31 / 32, 1 / 202], [30, 200]), np.repeat([1 / 30, 1 / 200], [30, 200])
    expected = LogisticRegression(C=np.inf, tol=1e-12, solver="newton-cholesky").fit(
        np.tile(np.vstack([targets, nontargets]), (2, 1)),
        np.repeat([1, 0], 230),
        sample_weight=np.append(belief * weight, (1 - belief) * weight),
    )
    line = fit_calibration(targets, nontargets)
    assert [*line.slopes, line.offset] == pytest.approx([*expected.coef_[0], *expected.intercept_], 1e-4)


def test_equal_scores_carry_no_evidence():
    assert fit_calibration(np.full((3, 1), 0.1), np.full((5, 1), 0.1))(
        np.array([[0.1], [7]])
    ) == pytest.approx(0)


@given(st.floats(-1e3, 1e3), st.floats(-1e3, 1e3))
def test_a_shifted_or_scaled_copy_of_a_source_adds_nothing(shift, scale):
    scores = np.random.default_rng(0).normal(np.arange(80) // 40)[:, None]
    both = np.hstack([scores, shift + round(scale, 2) * scores])
    alone = fit_calibration(scores[40:], scores[:40])(scores)
    assert fit_calibration(both[40:], both[:40])(both) == pytest.approx(alone, abs=1e-5)


def test_a_speakers_own_trials_never_shape_their_calibration():
    speakers = np.repeat(np.arange(15), 4)
    first, second = (speakers[side] for side in np.triu_indices(60, 1))
    truth = (first == second).astype(int)
    scores = np.random.default_rng(0).normal(2 * truth[:, None], size=(len(truth), 2))
    theirs = (first == 3) | (second == 3)
    before = cross_calibrate(scores, truth, first, second)
    after = cross_calibrate(scores, np.where(theirs & (truth == 0), -1, truth), first, second)
    assert (before[theirs] == after[theirs]).all()
    assert (before[~theirs] != after[~theirs]).any()


def test_two_speakers_cannot_be_cross_validated():
    with pytest.raises(Undefined):
        cross_calibrate(
            np.arange(3.0)[:, None], np.array([1, 0, 1]), np.array([0, 0, 1]), np.array([0, 1, 1])
        )
