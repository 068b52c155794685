"""Published figures of real listening studies, through the commands and the example mappings."""

import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from pytest import approx

from earwitness.api import connect

MAPPINGS = Path(__file__).parents[3] / "examples" / "mappings"


def load(earwitness, test_data, name, file, kind="responses", *options):
    path = test_data / "listeners" / name / file
    earwitness("ingest", kind, path, "--study", name, "--mapping", MAPPINGS / f"{name}.toml", *options)


def test_common_voice_annotators_agree_as_published(earwitness, test_data):
    load(earwitness, test_data, "commonvoice_audit", "audit_r2.csv")
    load(earwitness, test_data, "commonvoice_audit", "audit_r2.csv", "scores", "--system", "asv")
    found = earwitness.graphql("""{
        listenerAgreement { nodes { fleissKappaWithReasons fleissKappa nonAnswers } }
        humanThreshold(study: "commonvoice_audit") { threshold thresholdLow thresholdHigh responses }
        humanMachineCorrelationIntervals(measure: "same_rate") { nodes { trials pearsonR } }
    }""")
    assert list(found["listenerAgreement"]["nodes"][0].values()) == approx([0.4464, 0.4877, 68], abs=5e-5)
    (threshold,) = found["humanThreshold"]
    assert (threshold["threshold"], threshold["responses"]) == approx((0.392, 682), abs=5e-4)
    assert threshold["thresholdLow"] < 0.354 < threshold["thresholdHigh"]  # the authors', with random slopes
    assert found["humanMachineCorrelationIntervals"]["nodes"] == [
        approx({"trials": 146, "pearsonR": 0.4787}, abs=5e-5)
    ]


def test_all_703_published_co_grouping_values(earwitness, test_data):
    load(earwitness, test_data, "nzilbb_sorting", "groupings.csv")
    matrix = pl.read_csv(
        test_data / "listeners/nzilbb_sorting/published_similarity_matrix.csv", null_values="NA"
    )
    published = {
        (str(row[0]), other): value
        for row in matrix.rows()
        for other, value in zip(matrix.columns[1:], row[1:], strict=True)
    }
    ours = earwitness.sql("SELECT stimulus_a, stimulus_b, rate FROM co_grouping")
    assert len({frozenset((row["stimulus_a"], row["stimulus_b"])) for row in ours}) == len(ours) == 703
    assert [row["rate"] for row in ours] == approx(
        [published[row["stimulus_a"], row["stimulus_b"]] for row in ours], abs=1e-12
    )


FIT = """
import resource, sys
from earwitness.api import connect
db = connect(sys.argv[1])
linear = db.linear_model("voxsim", outcome="rating")
# lmer gives 0.0905 with a slope for each listener, and the speakers add a little.
assert 0.0905 < linear.coefficients()["se"][1] < 0.095
for model in linear, db.logistic_model("voxsim", random=["listener", "trial"]):
    assert model.tests()["p"].item() < 0.001 and model.fit()["responses"].item() == 49964
    assert model.variances().filter(unit="trial")["levels"].item() > 24000
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


@pytest.mark.lengthy
@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in kilobytes on Linux")
def test_voxsim_has_its_human_eer_and_crossed_models_fit_in_2_gb(earwitness, test_data):
    load(earwitness, test_data, "voxsim", "voxsim_train_list_raw.txt")
    (found,) = earwitness.graphql('{ discrimination(study: "voxsim") { humanEer measure responses } }')[
        "discrimination"
    ]
    assert found == approx({"humanEer": 0.1921, "measure": "rating", "responses": 49964}, abs=5e-5)
    roc = connect(earwitness.folder).human_roc(threshold=4)
    assert roc.select("hit_rate", "false_alarm_rate").row(0) == approx((11968 / 17848, 1 - 29713 / 32116))
    peak = subprocess.run(
        [sys.executable, "-c", FIT, earwitness.folder], capture_output=True, check=True
    ).stdout
    assert int(peak) * 1024 < 2e9
