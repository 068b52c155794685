import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import roc_curve

from earwitness.analysis.detection import Detection, evaluate, roc

tied_scores = st.lists(st.integers(-6, 6), min_size=1, max_size=40)


def trials(targets, nontargets):
    return np.array(targets + nontargets, float), np.arange(len(targets) + len(nontargets)) < len(targets)


@given(st.permutations([True] * 4 + [False] * 4))
def test_equal_scores_give_chance_in_any_order(labels):
    assert evaluate([0.3] * 8, labels) == Detection(4, 4, 0.5, 0.5, 1.0, None, 1.0)


def test_perfect_and_reversed_systems():
    assert evaluate([2, 3, 0, 1], [1, 1, 0, 0]) == Detection(2, 2, 0.0, 0.0, 0.0, None, 0.0)
    assert evaluate([2, 3, 0, 1], [0, 0, 1, 1]) == Detection(2, 2, 1.0, 0.5, 1.0, None, 1.0)


def test_one_kind_of_trial_has_no_metrics():
    assert evaluate([1, 2], [True, True], llr=True) == Detection(2, 0)
    assert evaluate([], []) == Detection(0, 0)
    assert len(roc([1], [False]).thresholds) == 0


def test_cllr_of_known_ratios():
    assert evaluate(np.log([3, 1 / 7]), [1, 0], llr=True).cllr == pytest.approx(np.log2(4 / 3 * 8 / 7) / 2)
    assert evaluate([-5000, 5000], [1, 0], llr=True).cllr == pytest.approx(5000 / np.log(2))


@pytest.mark.parametrize(
    ("scores", "labels", "prior"), [([np.nan, 1], [0, 1], 0.5), ([1], [0, 1], 0.5), ([0, 1], [0, 1], 1)]
)
def test_bad_arguments_are_refused(scores, labels, prior):
    with pytest.raises(ValueError):
        evaluate(scores, labels, p_target=prior)


@given(tied_scores, tied_scores, st.sampled_from([0.01, 0.05, 0.9]))
def test_roc_eer_and_min_dcf_equal_scikit_learn(targets, nontargets, prior):
    scores, labels = trials(targets, nontargets)
    false_alarm, hit, thresholds = roc_curve(labels, scores, drop_intermediate=False)
    points, result = roc(scores, labels), evaluate(scores, labels, p_target=prior)
    assert points.thresholds[::-1] == pytest.approx(thresholds)
    assert points.false_alarm_rates[::-1] == pytest.approx(false_alarm)
    assert points.miss_rates[::-1] == pytest.approx(1 - hit)
    assert result.eer == pytest.approx(
        brentq(lambda x: 1 - x - np.interp(x, false_alarm, hit), -1e-9, 1 + 1e-9), abs=1e-8
    )
    assert result.min_dcf == pytest.approx(
        min(prior * (1 - hit) + (1 - prior) * false_alarm) / min(prior, 1 - prior)
    )


@given(tied_scores, tied_scores)
def test_hull_metrics_equal_isotonic_regression(targets, nontargets):
    scores, labels = trials(targets, nontargets)
    weights = np.where(labels, 0.5 / len(targets), 0.5 / len(nontargets))
    posterior = IsotonicRegression().fit_transform(scores, labels, sample_weight=weights)
    result = evaluate(scores, labels)
    assert result.min_cllr == pytest.approx(-weights @ np.log2(np.where(labels, posterior, 1 - posterior)))
    assert result.eer_hull == pytest.approx(evaluate(posterior.round(12), labels).eer)
