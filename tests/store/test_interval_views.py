"""The views with intervals, against figures worked out here from the formulas in the manual."""

import numpy as np
import polars as pl
import pytest
from paper_fixtures import ingest, word
from pytest import approx
from r_answers import table
from scipy import special, stats

from earwitness.api import connect

TWINS = table("twins_responses").with_columns(
    similarity=(pl.col("confidence") - 1) * (2 * pl.col("said_same") - 1)
)


@pytest.fixture(scope="module")
def db(papers):
    return connect(papers.folder)


def two_way_margin(rows, influence):
    """Half the interval's width, from the totals of each listener, twin pair and cell."""
    rows, parts, clusters = rows.with_columns(influence=influence), [], []
    for keys in ("listener", "pair", ["listener", "pair"]):
        totals, shares = (
            rows.group_by(keys).agg(pl.sum("influence"), pl.len() / rows.height)[:, -2:].to_numpy().T
        )
        parts.append(totals @ totals / (1 - shares @ shares))
        clusters.append((shares @ shares) ** 2 / (shares**4).sum())
    variance = max(parts[0] + parts[1] - parts[2], influence @ influence)
    return stats.t.ppf(0.975, round(min(clusters[:2])) - 1) * variance**0.5


def mean_margin(rows, name):
    values = rows[name].to_numpy()
    return values.mean(), two_way_margin(rows, (values - values.mean()) / len(values))


def rate_bounds(rows):
    p, margin = mean_margin(rows, "correct")
    return special.expit(special.logit(p) + np.array([-1, 1]) * margin / (p * (1 - p)))


def ends(row, name):
    return [row[f"{name}_low"], row[f"{name}_high"]]


def test_the_t_quantile_is_scipys(db):
    found = db.sql("SELECT df, t_critical(df) AS t FROM range(1, 500) AS r (df)")
    assert found["t"].to_numpy() == approx(stats.t.ppf(0.975, found["df"].to_numpy()), abs=1e-5)


def test_rates_and_d_prime_have_two_way_cluster_robust_intervals(db):
    rows, (found,) = TWINS, db.task_performance_intervals(study="twins").to_dicts()
    assert (found["listeners"], found["items"]) == (50, 15)
    assert ends(found, "accuracy") == approx(rate_bounds(rows), abs=1e-6)
    assert ends(found, "sensitivity") == approx(rate_bounds(rows.filter(type="SS")), abs=1e-6)
    assert ends(found, "specificity") == approx(rate_bounds(rows.remove(type="SS")), abs=1e-6)
    assert ends(found, "adjusted_specificity") == approx(
        2 * rate_bounds(rows.remove(type="SS")) - 1, abs=1e-6
    )

    target, same, pull = (
        (rows["type"] == "SS").to_numpy(),
        rows["said_same"].to_numpy(),
        np.zeros(rows.height),
    )
    for members in (target, ~target):
        n, said = members.sum(), same[members]
        pull[members] = (
            (said - said.mean()) / (n + 1) / stats.norm.pdf(special.ndtri((said.sum() + 0.5) / (n + 1)))
        )
    d_margin, c_margin = two_way_margin(rows, np.where(target, pull, -pull)), two_way_margin(rows, pull / 2)
    assert ends(found, "d_prime") == approx(
        [found["d_prime"] - d_margin, found["d_prime"] + d_margin], abs=1e-5
    )
    assert ends(found, "criterion") == approx(
        [found["criterion"] - c_margin, found["criterion"] + c_margin], abs=1e-5
    )


def test_each_condition_and_level_of_confidence_has_its_own_intervals(db):
    rows = TWINS.filter(type="VT")
    (found,) = db.confidence_by_condition_intervals(study="twins", condition="VT").to_dicts()
    assert ends(found, "accuracy") == approx(rate_bounds(rows), abs=1e-6)
    mean, margin = mean_margin(rows, "similarity")
    assert ends(found, "similarity_mean") == approx([mean - margin, mean + margin], abs=1e-5)
    (level,) = db.confidence_accuracy_intervals(study="twins", decision="same", confidence=5).to_dicts()
    assert ends(level, "accuracy") == approx(rate_bounds(TWINS.filter(said_same=1, confidence=5)), abs=1e-6)


def test_a_twin_pairs_interval_is_over_listeners(db):
    (found,) = db.item_accuracy(study="twins", condition="VT", item="p03").to_dicts()
    rows = TWINS.filter(type="VT", pair="p03")
    means = rows.group_by("listener").agg(pl.mean("correct"))["correct"].to_numpy()
    p = means.mean()
    se = max(stats.sem(means), (p * (1 - p) / 100) ** 0.5)
    assert (found["scored_responses"], found["correct_responses"], found["items"]) == (
        100,
        rows["correct"].sum(),
        1,
    )
    assert special.logit(found["accuracy_high"]) == approx(
        special.logit(p) + stats.t.ppf(0.975, 49) * se / (p * (1 - p))
    )


@pytest.mark.lengthy
def test_intervals_surround_the_plain_views_values(db):
    for view in ("task_performance", "speaker_sensitivity", "listener_performance"):
        plain, bounded = db.view(view), db.view(f"{view}_intervals")
        for name in ("sensitivity", "specificity", "d_prime", "adjusted_sensitivity"):
            assert bounded[name].to_list() == approx(plain[name].to_list())
            assert bounded.select(pl.col(name).is_between(f"{name}_low", f"{name}_high").all()).item()
    for view in ("human_machine_correlation", "speaker_human_machine_correlation"):
        assert db.view(f"{view}_intervals")["spearman_rho"].to_list() == approx(
            db.view(view)["spearman_rho"].to_list()
        )


def test_where_everyone_is_right_the_interval_counts_clusters_and_alpha_is_null(earwitness):
    listener, trial = np.indices((10, 6)).reshape(2, -1)
    same = pl.lit("same")
    ingest(
        earwitness,
        "responses",
        pl.DataFrame({"listener": listener, "trial": trial}).with_columns(truth=same, response=same),
        "s",
    )
    db = connect(earwitness.folder)
    (found,) = db.task_performance_intervals().to_dicts()
    assert ends(found, "sensitivity") == approx(list(stats.binomtest(6, 6).proportion_ci()))
    assert ends(found, "specificity") == ends(found, "d_prime") == [None, None]
    assert db.listener_agreement().select("trials", "krippendorff_alpha", "fleiss_kappa").rows() == [
        (6, None, None)
    ]


def test_a_speaker_with_one_trial_has_a_wider_interval_than_one_with_three(earwitness):
    listener, trial = np.indices((40, 9)).reshape(2, -1)
    speaker = pl.Series(["one", *["three"] * 3, *["five"] * 5])[trial]
    rows = pl.DataFrame({"listener": listener, "trial": trial, "target": speaker, "truth": "same"})
    rows = rows.with_columns(
        response=word((pl.col("listener") + pl.col("trial")) % 4 > 0), rt_ms=listener + 500
    )
    ingest(earwitness, "responses", rows, "s")
    db = connect(earwitness.folder)
    for found, name in [
        (db.speaker_sensitivity_intervals(), "sensitivity"),
        (db.speaker_confidence_intervals(), "accuracy"),
        (db.speaker_ranking("s"), "pooled"),
    ]:
        assert found[name].to_list() == approx([0.75] * 3)
        width = dict(zip(found["speaker"], found[f"{name}_high"] - found[f"{name}_low"], strict=True))
        assert width["one"] > width["three"] > width["five"]


def test_agreement_has_the_plain_views_values_and_the_jackknifes_spread(db):
    plain, found = db.listener_agreement(study="twins"), db.listener_agreement_intervals(study="twins")
    assert found["agreement"].to_list() == approx([plain[name].item() for name in found["coefficient"]])

    def left_out(field, names):
        """The jackknife's variance of Fleiss' kappa, from the trials' rates of "same"."""
        kappas = []
        for name in names:
            trials = TWINS.remove(pl.col(field) == name).group_by("trial").agg(pl.mean("said_same"), pl.len())
            p, n = trials[:, 1:].to_numpy().T
            kappas.append(1 - np.mean(p * (1 - p) * n / (n - 1)) / (p.mean() * (1 - p.mean())))
        return np.var(kappas) * (len(kappas) - 1)

    se = sum(left_out(field, TWINS[field].unique()) for field in ("pair", "listener")) ** 0.5
    low, high = ends(found.row(by_predicate=pl.col("coefficient") == "fleiss_kappa", named=True), "agreement")
    assert (high - low) / 2 == approx(stats.t.ppf(0.975, 14) * se, rel=0.15)
