"""The results sections of both papers, from simulated studies through ingest and GraphQL, against R."""

import polars as pl
import pytest
from paper_fixtures import ingest
from pytest import approx
from r_answers import answers, column, table

from earwitness.api import connect

LMER, GLMER, TWINS = answers("lmer"), answers("glmer")["tight"], answers("twins")
R_LEVELS = {"sort": "cluster", "same_different": "samediff", "sensitivity": "sens", "specificity": "spec"}


def in_r(levels):
    return " ".join(R_LEVELS.get(level, level) for level in levels.split(", "))


def check_tests(ours, theirs, rel):
    terms = [term.replace("response_type", "response") for term in column(ours, "term")]
    assert (terms, column(ours, "df")) == (column(theirs, "term"), column(theirs, "Df"))
    assert column(ours, "chiSquare") == approx(column(theirs, "Chisq"), rel=rel)


def variances(rows):
    return {row["grp"].lower(): row["vcov"] for row in rows}


def test_obriens_model_is_lmers(papers):
    model = papers.graphql("""{ obrienModel(study: "tasks") {
        fit { formula responses excludedResponses singular emptyCells warning reason }
        variances { unit variance }
        tests { term chiSquare df }
        means(of: ["task", "response_type"]) { level estimate se df estimateLow }
    } }""")["obrienModel"]
    assert model["fit"] == [
        {"formula": "adjusted ~ task * speaker * response_type + (1 | listener)", "responses": 4730}
        | {"excludedResponses": 0, "singular": False, "emptyCells": None, "warning": None, "reason": None}
    ]
    assert {row["unit"]: row["variance"] for row in model["variances"]} == approx(
        variances(LMER["variance"]), rel=1e-4
    )
    # R read scores of six digits, which shows in the smallest χ².
    check_tests(model["tests"], LMER["anova_type2"], 1e-4)
    ours = {in_r(row["level"]): row for row in model["means"]}
    for row in LMER["satterthwaite"]["task_response_means"]:
        mean = ours[f"{row['task']} {row['response']}"]
        assert (mean["estimate"], mean["estimateLow"]) == approx((row["emmean"], row["lower.CL"]), abs=1e-6)
        assert (mean["se"], mean["df"]) == approx((row["SE"], row["df"]), rel=1e-4)


@pytest.mark.parametrize(
    ("name", "of", "within"),
    [
        ("response_within_task_speaker", "response", ["task", "speaker"]),
        ("task_within_response_speaker", "task", ["response", "speaker"]),
    ],
)
def test_obriens_tables_4_to_6_are_those_of_emmeans(papers, name, of, within):
    arguments = f'of: "{of}", within: ["{within[0]}", "{within[1]}"]'.replace("response", "response_type")
    fields = "within first second estimate se df p"
    query = f'{{ obrienModel(study: "tasks") {{ contrasts({arguments}) {{ {fields} }} }} }}'
    ours = {}
    for row in papers.graphql(query)["obrienModel"]["contrasts"]:
        first, second, stratum = in_r(row["first"]), in_r(row["second"]), in_r(row["within"])
        ours[f"{first} - {second}", stratum] = row
        ours[f"{second} - {first}", stratum] = row | {"estimate": -row["estimate"]}
    expected = LMER["satterthwaite"][name]
    assert len(ours) == 2 * len(expected)
    for row in expected:
        found = ours[row["contrast"], " ".join(row[factor] for factor in within)]
        assert found["estimate"] == approx(row["estimate"], abs=1e-6)
        assert found["p"] == approx(row["p.value"], abs=1e-5)
        assert (found["se"], found["df"]) == approx((row["SE"], row["df"]), rel=1e-4)


def test_the_crossed_linear_model_is_lmers(papers):
    model = papers.graphql("""{
        linearModel(
            study: "tasks", factors: ["task", "response_type"],
            random: ["listener", "trial"], obrienSorts: true
        ) {
            fit { criterion } variances { unit variance } tests { term chiSquare df }
        }
    }""")["linearModel"]
    assert model["fit"][0]["criterion"] == approx(LMER["crossed"]["criterion"], abs=1e-3)
    assert {row["unit"]: row["variance"] for row in model["variances"]} == approx(
        variances(LMER["crossed"]["variance"]), rel=1e-4
    )
    check_tests(model["tests"], LMER["crossed"]["anova_type2"], 1e-4)


def test_the_crossed_logistic_model_is_glmers(papers):
    model = papers.graphql("""{ logisticModel(study: "twins", random: ["listener", "trial"]) {
        fit { criterion } coefficients { estimate se } tests { chiSquare }
        contrasts(of: "condition", asymptotic: true) { estimate p df }
    } }""")["logisticModel"]
    assert model["fit"][0]["criterion"] == approx(GLMER["criterion"], abs=1e-4)
    assert column(model["coefficients"], "estimate") == approx(column(GLMER["coef"], "Estimate"), abs=1e-4)
    assert column(model["coefficients"], "se") == approx(column(GLMER["coef"], "Std. Error"), rel=1e-3)
    assert column(model["tests"], "chiSquare") == approx(column(GLMER["anova_type2"], "Chisq"), rel=1e-3)
    assert column(model["contrasts"], "p") == approx(column(GLMER["pairs"], "p.value"), abs=1e-3)


def compare(papers, arguments):
    fields = "test { statistic df denominatorDf p } pairs { statistic p } summaries { n mean }"
    return papers.graphql(f'{{ compareGroups(study: "twins", {arguments}) {{ {fields} }} }}')["compareGroups"]


def test_gerlachs_tests_of_accuracy_are_rs(papers):
    welch = compare(papers, 'method: "welch"')
    assert list(welch["test"][0].values()) == approx(list(TWINS["welch"].values()), rel=1e-9, abs=0)
    assert column(welch["pairs"], "p") == approx(column(TWINS["games_howell"], "p_unrounded"), abs=1e-7)
    assert column(welch["summaries"], "n") == [50, 50, 50]
    assert compare(papers, 'method: "friedman"')["test"][0]["statistic"] == approx(
        TWINS["friedman"]["chisq"], rel=1e-9
    )


@pytest.mark.parametrize("measure", ["confidence", "similarity"])
def test_gerlachs_tests_of_ratings_are_rs(papers, measure):
    found = compare(papers, f'method: "kruskal_wallis", measure: "{measure}"')
    assert found["test"][0]["statistic"] == approx(TWINS[measure]["H"], rel=1e-9)
    assert column(found["pairs"], "p") == approx(column(TWINS[measure]["dunn"], "p.adj"), rel=1e-9, abs=0)


@pytest.mark.parametrize("study", ["twins", "masked"])
def test_krippendorffs_alpha_is_the_textbooks(papers, study):
    fields = "krippendorffAlpha confidenceAlpha similarityAlpha"
    query = f'{{ listenerAgreement(study: "{study}") {{ nodes {{ {fields} }} }} }}'
    (found,) = papers.graphql(query)["listenerAgreement"]["nodes"]
    expected = [row["alpha"] for row in TWINS["krippendorff"] if row["masked_dropped"] == (study == "masked")]
    assert list(found.values()) == approx(expected, rel=1e-9)


def test_areas_under_the_roc_are_procs(papers):
    found = papers.graphql(
        '{ typeTwoAuc(study: "twins") { auc } discrimination(study: "twins") { system humanAuc } }'
    )
    assert found["typeTwoAuc"][0]["auc"] == approx(TWINS["type2_auc"], rel=1e-9)
    assert column(found["discrimination"], "system") == [None, "close", "far"]
    assert column(found["discrimination"], "humanAuc") == approx([TWINS["similarity_auc"]] * 3, rel=1e-9)


def test_every_model_of_d_prime_is_rs(earwitness):
    expected, rows = answers("dprime"), []
    for index, case in enumerate(expected):
        for truth in ("same", "different"):
            said_same, count = case[f"same_on_{truth}"], case[f"n_{truth}"]
            rows += [
                (f"{index:02}", f"{truth}{n}", truth, "same" if n < said_same else "different")
                for n in range(count)
            ]
    ingest(
        earwitness,
        "responses",
        pl.DataFrame(rows, ["listener", "trial", "truth", "response"], orient="row"),
        "d",
    )
    db = connect(earwitness.folder)
    plain = db.listener_performance_intervals()
    assert plain["d_prime"].to_list() == approx(column(expected, "yes_no"), abs=1e-9)
    assert plain["criterion"].to_list() == approx(column(expected, "criterion"), abs=1e-9)
    for model, name in [("differencing", "differencing"), ("independent_observation", "psyphy_independent")]:
        found = db.same_different_d_prime("d", model=model, group_by="listener")
        assert found["d_prime"].to_list() == approx(column(expected, name), abs=1e-9)
        assert found["reason"].is_null().to_list() == found["d_prime"].is_not_null().to_list()
        assert (
            found.drop_nulls("d_prime")
            .select(pl.col("d_prime").is_between("d_prime_low", "d_prime_high").all())
            .item()
        )


def test_correlations_and_their_textbook_tests_are_rs(papers):
    fields = "measure subset points r rLow rHigh p independentLow independentHigh independentP"
    found = papers.graphql(f"""{{
        correlationTests(study: "tasks") {{ method {fields} }}
        obrienCorrelation(study: "tasks", task: "same_different") {{ {fields} }}
    }}""")
    ours = {(row["method"], row["measure"], row["subset"]): row for row in found["correlationTests"]}
    for row in answers("correlations"):
        for method, r in [("pearson", "r"), ("spearman", "rho")]:
            test = ours[method, row["y"].replace("said_same", "same_rate"), row["subset"]]
            assert test["points"] == row["n"]
            # R read accuracies of six digits. In `said_same`, that splits ties between the two truths.
            tolerance = 1e-2 if (row["y"], method) == ("said_same", "spearman") else 1e-5
            assert [
                test[name] for name in ("r", "independentLow", "independentHigh", "independentP")
            ] == approx([row[r + end] for end in ("", "_low", "_high", "_p")], abs=tolerance)
            assert test["rLow"] < test["independentLow"] < test["independentHigh"] < test["rHigh"]
    # For pairs, O'Brien's rule is the default one, computed by other code.
    assert len(found["obrienCorrelation"]) == 3
    for row in found["obrienCorrelation"]:
        assert row | {"method": "pearson"} == approx(ours["pearson", "accuracy", row["subset"]], abs=1e-5)


def test_obriens_sort_scores_and_chance(papers):
    nodes = papers.graphql("""{ sortScores(study: "tasks") { nodes {
        obrienSensitivity obrienSpecificity obrienAdjustedSensitivity obrienChance
    } } }""")["sortScores"]["nodes"]
    expected = table("tasks_responses").filter(task="cluster").sort("listener", "trial")
    assert column(nodes, "obrienSensitivity") == approx(
        expected.filter(response="sens")["score"].to_list(), abs=1e-6
    )
    assert column(nodes, "obrienSpecificity") == approx(
        expected.filter(response="spec")["score"].to_list(), abs=1e-6
    )
    assert column(nodes, "obrienAdjustedSensitivity") == approx(
        expected.filter(response="sens")["adjusted"].to_list(), abs=2e-6
    )
    assert column(nodes, "obrienChance") == approx([0.45617] * 190, abs=5e-6)  # printed as 45.6%


def test_gerlachs_published_counts_give_the_published_accuracies(earwitness):
    rows = [
        (n % 50, f"{condition}{n // 50}", condition, truth, truth if n < right else wrong)
        for condition, right, truth, wrong in [
            ("DS", 1204, "different", "same"),
            ("SS", 1181, "same", "different"),
            ("VT", 881, "different", "same"),
        ]
        for n in range(1500)
    ]
    ingest(
        earwitness,
        "responses",
        pl.DataFrame(rows, ["listener", "trial", "condition", "truth", "response"], orient="row"),
        "g",
    )
    found = earwitness.graphql("""{
        confidenceByConditionIntervals { nodes { accuracy } } taskPerformanceIntervals { nodes { accuracy } }
    }""")
    assert [round(100 * row["accuracy"], 2) for rows in found.values() for row in rows["nodes"]] == [
        80.27,
        78.73,
        58.73,
        72.58,
    ]
