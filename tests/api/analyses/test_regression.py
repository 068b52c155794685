"""Formulas and default models, from ingest to the tables."""

import runpy
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from commands import Commands
from paper_fixtures import ingest, word
from polars.testing import assert_frame_equal
from pytest import approx
from r_answers import answers, column, table
from scipy.special import ndtri

from earwitness.analysis.mixed.search import Search
from earwitness.api import UserError, connect, deadline
from earwitness.api.analyses import model_formulas

ROOT = Path(__file__).parents[3]
VOICES = table("voices").with_columns(stimulus_a=pl.col("trial") + "a", stimulus_b=pl.col("trial") + "b")
PITCH = np.random.default_rng(0).uniform(90, 250, 13).round()
R = {(case["family"], case["formula"]): case for case in answers("regression")}


@pytest.fixture(scope="module")
def voices(tmp_path_factory):
    """The simulated voices.csv, as ratings in the study `rated` and as decisions in `judged`."""
    earwitness = Commands(tmp_path_factory.mktemp("voices") / "store")
    corpus = pl.concat(VOICES.select(utterance=f"stimulus_{side}", speaker=side).unique() for side in "ab")
    corpus = corpus.with_columns(sex=(pl.col("speaker") % 2).replace_strict({0: "f", 1: "m"}))
    corpus.write_csv(path := earwitness.folder.with_name("corpus.csv"))
    earwitness("ingest", "corpus", path, "--corpus", "c")
    corpus.select("utterance", pitch=PITCH[corpus["speaker"]]).write_csv(path)
    earwitness("ingest", "measurements", path, "--corpus", "c")
    shared = ["listener", "trial", "stimulus_a", "stimulus_b"]
    years = pl.when(listener="L01").then(pl.lit("many")).otherwise(pl.col("age").cast(str))
    named = {"trial.noise": "noise", "listener.age": "age", "listener.years": years}
    rated = VOICES.select(*shared, "rating", rt_ms="time", trial_number="number", **named)
    judged = VOICES.select(*shared, response=word(pl.col("said") == 1))
    scores = VOICES.select("stimulus_a", "stimulus_b", "score").unique()
    for study, rows, options in [("rated", rated, ["--rating-scale", "1:5"]), ("judged", judged, [])]:
        ingest(earwitness, "responses", rows, study, "--corpus", "c", *options)
        ingest(earwitness, "scores", scores, study, "--system", "y")
    return earwitness


@pytest.fixture(scope="module")
def db(voices):
    return connect(voices.folder)


@pytest.mark.lengthy
@pytest.mark.parametrize(
    ("family", "formula"),
    [
        ("gaussian", "rating ~ truth * score + noise + (1 + truth | listener) + (1 | trial)"),
        ("gaussian", "log(time) ~ truth + scale(score) + age + (1 + truth + score | listener) + (1 | trial)"),
        ("gaussian", "rating ~ score + number + (1 + score || listener) + (1 | trial)"),
        ("gaussian", "rating ~ truth + (1 + truth | listener) + (1 | trial) + (1 + truth | speaker)"),
        ("probit", "said ~ truth + score + (1 + truth | listener) + (1 | trial)"),
        ("ordinal", "rating ~ truth + score + (1 + truth | listener) + (1 | trial)"),
    ],
)
def test_a_formula_in_graphql_gives_what_r_gives(voices, family, formula):
    expected, study = R[family, formula], "judged" if "said" in formula else "rated"
    names = {"noise": "trial.noise", "time": "rt_ms", "age": "listener.age", "number": "trial_number"}
    for theirs, ours in (names | {"said": "same_rate"}).items():
        formula = formula.replace(theirs, ours)
    found = voices.graphql(f"""{{ regression(study: "{study}", formula: "{formula}", family: "{family}") {{
        fit {{ criterion responses }} coefficients {{ estimate se }} variances {{ effect variance }}
    }} }}""")["regression"]
    assert found["fit"] == [
        {"criterion": approx(expected["criterion"], abs=1e-3), "responses": VOICES.height}
    ]
    for name in ("estimate", "se"):
        assert column(found["coefficients"], name) == approx(column(expected["coefficients"], name), abs=2e-4)
    variances = sorted(row["variance"] for row in found["variances"] if row["effect"])
    assert variances == approx(expected["variances"], abs=1e-4)


def test_correlations_are_lmers(db):
    expected = R["gaussian", "rating ~ truth * score + noise + (1 + truth | listener) + (1 | trial)"]
    model = db.regression("rated", expected["formula"].replace("noise", "trial.noise"))
    sds = model.variances().filter(unit="listener")["variance"].sqrt()
    assert model.correlations().select("unit", "first", "second", "correlation").rows() == [
        ("listener", "intercept", "truth=same", approx(expected["covariances"][0] / sds.product(), rel=1e-4))
    ]


def test_a_probit_coefficient_is_d_prime(db):
    false_alarms, hits = VOICES.group_by("truth").agg(pl.mean("said")).sort("truth")["said"]
    found = db.regression("judged", "same_rate ~ effect(truth)", "probit").coefficients()["estimate"]
    assert found.to_list() == approx(
        [(ndtri(hits) + ndtri(false_alarms)) / 2, ndtri(hits) - ndtri(false_alarms)]
    )
    means = db.regression("judged", "same_rate ~ truth", "probit").means("truth")
    assert means["probability"].to_list() == approx([false_alarms, hits])


def test_an_acoustic_difference_is_that_of_the_two_recordings(db):
    slope, intercept = np.polyfit(abs(PITCH[VOICES["a"]] - PITCH[VOICES["b"]]), VOICES["rating"], 1)
    found = db.regression("rated", "rating ~ difference.pitch").coefficients()
    assert found.select("term", "estimate").rows() == [
        ("intercept", approx(intercept)),
        ("difference.pitch", approx(slope)),
    ]


def test_a_pair_of_a_woman_and_a_man_counts_once_and_half_for_each(db):
    slope, _ = np.polyfit((VOICES["a"] % 2 + VOICES["b"] % 2) / 2, VOICES["rating"], 1)
    found = db.regression("rated", "rating ~ speaker.sex").coefficients().row(1, named=True)
    assert (found["estimate"], found["responses"]) == (approx(slope), VOICES.height)


@pytest.mark.lengthy
def test_a_lineup_has_its_nearest_foil_and_a_sort_one_time(earwitness):
    random = np.random.default_rng(0)
    pitch, score, times = (
        random.normal(size=(8, 4)),
        random.normal(size=(8, 4)),
        random.integers(500, 5000, 8),
    )
    voice = [[f"v{n}-{place}" for place in range(4)] for n in range(8)]
    path = earwitness.folder.with_name("corpus.csv")
    pl.DataFrame({"utterance": np.ravel(voice)}).write_csv(path)
    earwitness("ingest", "corpus", path, "--corpus", "c")
    pl.DataFrame({"utterance": np.ravel(voice), "pitch": pitch.ravel()}).write_csv(path)
    earwitness("ingest", "measurements", path, "--corpus", "c")
    lineups = [(n, own[0], "|".join(own[1:]), n % 2, "absent", times[n]) for n, own in enumerate(voice)]
    names = ["listener", "probe", "lineup", "target_position", "response", "rt_ms"]
    ingest(earwitness, "responses", pl.DataFrame(lineups, names, orient="row"), "s", "--corpus", "c")
    pairs = [(voice[n][0], voice[n][place], score[n, place]) for n in range(8) for place in (1, 2, 3)]
    scores = pl.DataFrame(pairs, ["stimulus_a", "stimulus_b", "score"], orient="row")
    ingest(earwitness, "scores", scores, "s", "--system", "y")
    placed = [(n, f"t{n}", f"{n}-{i}", f"s{i % 2}", i % 3, times[n]) for n in range(8) for i in range(3 + n)]
    names = ["listener", "trial", "stimulus", "speaker", "group", "rt_ms"]
    ingest(earwitness, "responses", pl.DataFrame(placed, names, orient="row"), "sorts")

    db = connect(earwitness.folder)
    nearest = [
        (1, score[n, 1 + n % 2 :].max(), abs(pitch[n, 1 + n % 2 :] - pitch[n, 0]).min()) for n in range(8)
    ]
    found = db.regression("s", "rt_ms ~ score + difference.pitch").coefficients()
    assert found["estimate"].to_list() == approx(np.linalg.lstsq(nearest, times)[0])
    assert db.regression("sorts", "rt_ms ~ 1").coefficients().select(
        "estimate", "se", "responses"
    ).rows() == [approx((times.mean(), times.std(ddof=1) / 8**0.5, 8))]
    assert db.linear_model("sorts", outcome="rt_ms").fit()["responses"].item() == 8


@pytest.mark.parametrize(
    ("factors", "expected"),
    [
        ("truth", "truth + (1 + truth | listener) + (1 | trial) + (1 + truth | speaker)"),
        ("speaker.sex", "speaker.sex + (1 + speaker.sex | listener) + (1 | trial) + (1 | speaker)"),
        (
            ["truth", "trial.noise"],
            "truth * factor(trial.noise) + (1 | listener) + (1 | listener:truth) + "
            "(1 | listener:factor(trial.noise)) + (1 | listener:truth:factor(trial.noise)) + (1 | trial) + "
            "(1 | speaker) + (1 | speaker:truth) + (1 | speaker:factor(trial.noise)) + "
            "(1 | speaker:truth:factor(trial.noise))",
        ),
    ],
)
def test_the_default_model_has_each_slope_that_the_design_allows_and_is_a_regression(db, factors, expected):
    model = db.linear_model("rated", outcome="rating", factors=factors)
    assert model.fit()["formula"].item() == f"rating ~ {expected}"
    assert_frame_equal(model.tests(), db.regression("rated", f"rating ~ {expected}").tests())


def test_the_default_model_allows_for_items_that_hold_several_trials(papers):
    assert connect(papers.folder).logistic_model("twins").fit()["formula"].item() == (
        "accuracy ~ condition + (1 + condition | listener) + (1 | trial) + (1 + condition | item)"
        " + (1 + condition | speaker)"
    )


def test_the_cells_of_a_unit_can_still_be_named(db):
    short = db.linear_model("rated", outcome="rating", factors="truth", random=["listener", "listener_cell"])
    assert short.variances().select("unit", "levels").rows()[:2] == [("listener", 16), ("listener_cell", 32)]
    written = db.regression("rated", "rating ~ truth + (1 | listener/truth)")
    assert_frame_equal(short.tests(), written.tests())


def test_a_fit_says_what_it_omits_and_when_it_is_singular(db):
    def warning(formula):
        return db.regression("rated", formula).fit()["warning"].item()

    assert warning("rating ~ truth + (1 | listener) + (1 | trial)").endswith(
        "nothing allows for: listener (slopes of truth); speaker (slopes of truth)."
    )
    assert warning("rating ~ score").endswith("listener (slopes of score); trial; speaker (slopes of score).")
    assert warning("rating ~ truth + (truth | listener) + (1 | trial) + (truth | speaker)") is None
    assert warning("rating ~ truth * trial.noise + (trial.noise | listener) + (1 | trial)").startswith(
        "The fit is singular: for listener,"
    )


def test_an_attribute_that_is_mostly_numbers_is_never_taken_for_a_factor(db):
    name = "listener.years"
    with pytest.raises(UserError, match=r"holds numbers, but also '?many"):
        db.regression("rated", f"rating ~ {name}").fit()
    numbers = db.regression("rated", f"rating ~ {name}", subset=f"{name}>=0").coefficients()
    assert numbers["term"].to_list() == ["intercept", name]
    assert db.regression("rated", f"rating ~ factor({name})").tests()["df"].item() == 15


def test_likeness_has_no_accuracy_to_model(earwitness):
    rows = VOICES.select("listener", "trial", "truth", "rating", question=pl.lit("likeness"))
    ingest(earwitness, "responses", rows, "s", "--rating-scale", "1:5")
    db = connect(earwitness.folder)
    for model in (db.linear_model("s"), db.logistic_model("s")):
        assert "likeness" in model.fit()["reason"].item()
    assert db.linear_model("s", outcome="rating").tests()["p"].item() < 0.05


@pytest.mark.parametrize(
    ("formula", "family", "message"),
    [
        ("rating ~ conditon", "gaussian", "Did you mean 'condition'"),
        ("rating ~ 1 + (1 | listner)", "gaussian", "Did you mean 'listener'"),
        ("rating ~ trial.nois", "gaussian", "Did you mean 'noise'"),
        ("rating ~ score.z", "gaussian", "no system with scores"),
        ("rating ~ difference.pich", "gaussian", "Did you mean 'pitch'"),
        ("rating ~ `difference.it's`", "gaussian", "no measurement"),
        ("rating ~ log(truth)", "gaussian", "truth is a factor"),
        ("rating ~ truth", "logit", "no outcome for the logit family"),
        ("rating ~ truth", "poisson", "no family"),
        ("log(rating) ~ truth", "ordinal", "write rating"),
        ("rating ~ 0 + truth", "ordinal", "thresholds are its intercept"),
        ("rating ~ truth +", "gaussian", "at its end"),
        ("rating ~ score", "gaussian", r"Write factor\(score\)"),
    ],
)
def test_a_wrong_formula_is_an_error_that_helps(db, formula, family, message):
    with pytest.raises(UserError, match=message):
        model = db.regression("rated", formula, family)
        model.fit(), model.means("score")


def test_a_fit_stops_at_its_next_step_once_time_is_up(db, monkeypatch):
    limit, steps, step = deadline.Deadline(), [], Search._step
    monkeypatch.setattr(Search, "_step", lambda *given: steps.append(limit.expire()) or step(*given))
    with pytest.raises(deadline.Overdue):
        limit.run(db.regression("judged", "accuracy ~ score + (score | listener)", "logit").fit)
    assert len(steps) == 1


def test_a_ranking_stops_at_the_deadline_too(voices, monkeypatch):
    limit, steps, step = deadline.Deadline(), [], Search._step
    monkeypatch.setattr(Search, "_step", lambda *given: steps.append(limit.expire()) or step(*given))
    with pytest.raises(deadline.Overdue):
        limit.run(lambda: connect(voices.folder).listener_ranking("judged"))
    assert len(steps) == 1


@pytest.mark.parametrize("model", ["linear_model", "logistic_model"])
def test_a_study_too_large_for_its_speakers_effects_still_allows_for_them(voices, monkeypatch, model):
    def fitted(**options):
        return getattr(connect(voices.folder), model)(
            "judged", outcome="same_rate", factors="truth", **options
        )

    whole, careless = (fitted(**each).coefficients() for each in ({}, {"random": "listener"}))
    monkeypatch.setattr(model_formulas, "_MOST_EFFECTS", {"gaussian": 0, "logit": 0})
    cut = fitted()
    assert "speaker" not in cut.fit()["formula"].item() and "too large" in cut.fit()["warning"].item()
    assert cut.coefficients()["adjusted_se"].to_list() == approx(whole["adjusted_se"].to_list(), rel=0.3)
    assert cut.coefficients()["se"][1] > 1.3 * careless["se"][1]


def test_a_comparison_prints_its_tables(db):
    comparison = db.compare_groups("rated", by="truth", measure="rating")
    pair = str(comparison).splitlines()[-1].split()
    assert pair[1:3] == ["different", "same"]
    assert float(pair[3]) == approx(comparison.pairs()["estimate"].item(), rel=1e-3)


def test_a_model_prints_its_summary(voices):
    model = connect(voices.folder).regression("rated", "rating ~ truth + (1 | listener)")
    lines = [line.split() for line in str(model).splitlines()]
    assert "rating ~ truth + (1 | listener)" in str(model)
    slope, residual = (
        next(line for line in lines if line[:1] == [name]) for name in ("truth=same", "residual")
    )
    assert float(slope[1]) == approx(model.coefficients()["estimate"][1], rel=1e-3)
    assert float(residual[-1]) == approx(model.variances()["variance"][-1], rel=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("design", ["same/different", "pairs of 10"])
def test_default_models_keep_their_level(monkeypatch, design):
    """A quick, seeded part of the benchmark, with limits as loose as so few studies need."""
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    measure = runpy.run_path(str(ROOT / "benchmarks" / "model_levels.py"))["measure"]
    found = pl.DataFrame(measure(design, 25, seed=0), ["model", "term", "answers", "false"], orient="row")
    assert found["answers"].to_list() == [25] * 4
    # At a level of 5%, the binomial gives over 5 of 25, or over 7 of 50, less than once in 300 runs.
    # The two models mostly err on the same studies, so the four shares count as 50 tests.
    assert found["false"].max() <= 5 and found["false"].sum() <= 2 * 7


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "file", "formula", "expected"),
    [
        ("voxsim", "voxsim_train_list_raw.txt", "truth + (1 | listener)", (2.4585, 0.01485)),
        ("voxsim", "voxsim_train_list_raw.txt", "truth + (1 + truth | listener)", (2.4549, 0.09052)),
        ("nzilbb_pairwise", "pairwise_ratings.csv", "trial_number + (1 | listener)", (0.001679, 0.0003027)),
    ],
)
def test_public_studies_give_lmers_figures(earwitness, test_data, study, file, formula, expected):
    mapping = ROOT / "examples" / "mappings" / f"{study}.toml"
    earwitness(
        "ingest", "responses", test_data / "listeners" / study / file, "--study", "s", "--mapping", mapping
    )
    found = connect(earwitness.folder).regression("s", f"rating ~ {formula} + (1 | trial)").coefficients()
    assert found.select("estimate", "se").row(1) == approx(expected, rel=4e-4)
