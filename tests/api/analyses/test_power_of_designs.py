"""`power` on stored designs, through the command, Python and GraphQL."""

import polars as pl
import pytest
from commands import Commands
from pytest import approx

from earwitness.api import UserError, connect
from earwitness.api.analyses.power_design import piloted, planned
from earwitness.api.analyses.scope import Scope

# Westfall, Kenny and Judd's (2014) default shares, which leave 0.3 for the residual.
SHARES = [
    *("listener=0.2", "item=0.2", "listener_item=0.1", "listener_slope=0.1", "item_slope=0.1"),
    *("speaker=0", "speaker_slope=0", "trial=0", "listener_item_slope=0"),
]
WESTFALL = {"measure": "rating", "difference": 0.5, "shares": SHARES, "copies": [1]}
QUICK = {"listeners": [20], "copies": [1]}
ITEM, VERSION = pl.col("item"), pl.col("version")


def versions(items):
    rows = pl.DataFrame({"item": range(items)}).join(pl.DataFrame({"version": [0, 1]}), how="cross")
    return rows.with_columns(
        condition=pl.format("c{}", VERSION),
        stimulus_a=pl.format("a{}-{}", ITEM, VERSION),
        stimulus_b=pl.format("b{}-{}", ITEM, VERSION),
    )


@pytest.fixture(scope="module")
def designs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("power")
    earwitness = Commands(folder / "store")
    studies = {
        "crossed": versions(16),
        "counterbalanced": versions(16).with_columns(((ITEM + VERSION) % 2).alias("trial.list")),
        "some in all": versions(16).with_columns(pl.when(ITEM >= 4).then(ITEM % 3).alias("trial.list")),
        "nested": versions(16).filter(ITEM % 2 == VERSION),
        "nested 60": versions(60).filter(ITEM % 2 == VERSION),
    }
    for name, rows in studies.items():
        rows.drop("version").write_csv(folder / f"{name}.csv")
        earwitness("ingest", "trials", folder / f"{name}.csv", "--study", name)
    return earwitness


@pytest.mark.lengthy
@pytest.mark.parametrize(
    ("study", "listeners", "published"),
    [
        ("counterbalanced", 20, 0.5705),
        ("crossed", 20, 0.6064),
        ("nested", 20, 0.3208),
        ("nested 60", 50, 0.8324),
        ("nested", 1_000_000, 0.3978),
    ],
)
def test_westfalls_figures(designs, study, listeners, published):
    found = connect(designs.folder).power(study, listeners=[listeners], **WESTFALL).forecasts()
    assert found["power"][0] == approx(published, abs=0.02)


def test_each_listener_gets_one_list_and_the_trials_that_have_none(designs):
    found = connect(designs.folder).power("some in all", **QUICK, measure="rating", difference=1).forecasts()
    assert found["listeners", "decisions_each"].row(0) == (21, 8 + 24 // 3)


def test_groups_of_listeners_need_no_listeners_yet(designs):
    shares = [*SHARES[:3], "listener_slope=0", "item_slope=0", *SHARES[5:]]
    asked = WESTFALL | {"shares": shares, "by": "listener.group", "listeners": [40]}
    found = connect(designs.folder).power("nested", **asked).forecasts()
    # Items cancel, which leaves Student's test of two groups of 20 listeners' means over 16 items.
    width = 2 * 2.024 * (2 * (0.2 + 0.6 / 16) / 20) ** 0.5
    assert found["interval_width"][0] == approx(width, rel=0.07)
    assert found["power"][-1] == approx(1)
    assert found["false_positives"][0] == approx(0.05, abs=0.02)


def test_the_command_says_when_more_listeners_cannot_help_and_draws_it(designs, tmp_path):
    shares = [word for share in SHARES for word in ("--share", share)]
    asked = ["--measure", "rating", "--difference", 0.5, "--listeners", 20, "--copies", 1, "--copies", 8]
    said = designs("power", "--study", "nested", *asked, *shares, "--plot", tmp_path / "power.svg").out
    assert "With 16 items, more listeners cannot help enough" in said
    assert "With 128 items, 80% power takes more than 20 listeners" in said
    assert "128 items" in (tmp_path / "power.svg").read_text(encoding="utf-8")


def test_graphql_gives_what_python_does(designs):
    found = designs.graphql("""{
        power(study: "nested", measure: "rating", difference: 0.5, listeners: [20], copies: [1]) {
            forecasts { listeners power powerLow } assumptions { name origin }
        }
    }""")["power"]
    same = connect(designs.folder).power("nested", measure="rating", difference=0.5, **QUICK).forecasts()
    assert [tuple(row.values()) for row in found["forecasts"]] == same[
        "listeners", "power", "power_low"
    ].rows()
    assert {"name": "speaker", "origin": "default"} in found["assumptions"]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"difference": None}, "State the difference"),
        ({"measure": "same_rate", "difference": 10}, "between 0 and 1"),
        ({"difference": float("nan")}, "finite"),
        ({"measure": "accuracy"}, "no right answer"),
        ({"by": "item"}, "Choose two"),
        ({"by": "confidence"}, "A design does not say"),
        ({"shares": "speakers=0.1"}, "Did you mean 'speaker'"),
        ({"shares": "speaker=10%"}, "a fraction"),
        ({"shares": ["speaker=0.6", "item=0.6"]}, "add up to"),
        ({"listeners": [0]}, "from 1 to"),
        ({"copies": [100_000]}, "Ask for fewer"),
        ({"pilot": "crossed"}, "has no same_different responses"),
    ],
)
def test_what_cannot_be_forecast_is_refused_with_a_remedy(designs, asked, message):
    with pytest.raises(UserError, match=message):
        connect(designs.folder).power("nested", **{"measure": "rating", "difference": 0.1} | asked)


@pytest.mark.parametrize("task", ["same_different", "lineup", "sort"])
def test_a_design_has_the_items_speakers_and_groups_that_the_test_will_use(demo_store, task):
    scope = Scope(connect(demo_store.folder).current_snapshot(), "demo", task, None, None)
    _, names, design = planned(scope, "speaker.sex", "accuracy")
    tested = piloted(scope, "speaker.sex", "accuracy", names)[1]
    # A pair's speakers may come in either order, whereas a lineup's probe comes first.
    speakers = pl.col("speakers")
    shared = (
        "item",
        "trial",
        "group",
        pl.when(speakers.list.len() > 2).then(speakers).otherwise(speakers.list.sort()),
    )
    design, tested = (sorted(rows.select(shared).unique().rows()) for rows in (design, tested))
    assert design == tested


@pytest.mark.lengthy
def test_the_test_keeps_its_level_where_a_groups_lineups_all_have_the_same_foils(demo_store):
    asked = {"task": "lineup", "by": "speaker.sex", "difference": 0.1, "listeners": [40], "copies": [1, 2]}
    assert connect(demo_store.folder).power("demo", **asked).forecasts()["false_positives"].max() < 0.07


def test_the_command_warns_of_too_many_false_positives(demo_store, monkeypatch):
    monkeypatch.setattr("earwitness.cli.commands.power.MOST_FALSE_POSITIVES", 0)
    asked = "--task", "lineup", "--by", "speaker.sex", "--difference", 0.1, "--listeners", 40, "--copies", 1
    assert "a difference that is not there" in demo_store("power", "--study", "demo", *asked).out


def test_a_pilot_forecasts_its_own_difference_and_interval(demo_store):
    db = connect(demo_store.folder)
    asked = {"task": "same_different", "by": "truth"}
    found = db.power("demo", pilot="demo", listeners=[24], copies=[1], **asked)
    real = db.compare_groups("demo", **asked).pairs().row(0, named=True)
    assert found.assumptions().row(1) == ("difference", approx(-real["estimate"]), "pilot")
    forecast = found.forecasts().row(0, named=True)
    assert forecast["interval_width"] == approx(real["estimate_high"] - real["estimate_low"], rel=0.25)
    assert forecast["power_low"] < forecast["power"] < forecast["power_high"]


def test_a_pilot_without_the_groups_gives_the_variance_only(demo_store):
    db = connect(demo_store.folder)
    asked = {"task": "lineup", "by": "listener.trained", "pilot": "demo", **QUICK}
    with pytest.raises(UserError, match="does not have both groups"):
        db.power("demo", **asked)
    assert set(db.power("demo", difference=0.1, **asked).assumptions()["origin"]) == {
        "pilot",
        "stated",
        "implied",
    }
