from collections import Counter

import numpy as np
import polars as pl
import pytest
from commands import Commands
from study_fixtures import MAPPINGS

from earwitness.api import connect
from earwitness.store.errors import UserError

# Nortje's (2012) mock witnesses, as published with r4lineups. The suspect is third.
NORTJE = [19, 18, 19, 6, 38, 6, 23, 4]
# Simulated picks of the guilty and of the innocent suspect, at confidences 5 to 1, each in 200 lineups.
SUSPECT_PICKS = {
    "clean": ([52, 31, 20, 12, 7], [4, 9, 13, 15, 11]),
    "noisy": ([30, 27, 24, 18, 14], [9, 12, 17, 18, 16]),
}


def load(earwitness, folder, rows, study="s"):
    """Each row is another listener's, unless it names one."""
    table = pl.DataFrame(
        [{"listener": f"L{n}", **row} for n, row in enumerate(rows)], infer_schema_length=None
    )
    table.write_csv(folder / "rows.csv")
    scale = ["--confidence-scale", "1:5"] if "confidence" in table.columns else []
    earwitness("ingest", "responses", folder / "rows.csv", "--study", study, *scale)
    return connect(earwitness.folder)


@pytest.mark.parametrize(
    ("trial", "mock"),
    [({"target_position": 0, "suspect_position": 3}, False), ({"target_position": 3}, True)],
)
def test_fairness_gives_the_published_figures(earwitness, tmp_path, trial, mock):
    picks = [position for position, count in enumerate(NORTJE, 1) for _ in range(count)] + ["absent"] * 9
    db = load(
        earwitness, tmp_path, [{"trial": "t", "lineup_size": 8, **trial, "response": str(p)} for p in picks]
    )
    fairness = db.lineup_fairness("s", mock_witnesses=mock)
    (row,) = fairness.sizes().to_dicts()
    figures = [row[name] for name in ("bias", "functional_size", "effective_size", "tredoux_e")]
    assert figures == pytest.approx([0.1428571, 7, 5.962406, 5.693273], abs=1e-6)
    assert (row["bias_low"], row["bias_high"]) == pytest.approx((0.0934, 0.2124), abs=0.003)  # Wilson's
    assert (row["tredoux_e_low"], row["tredoux_e_high"]) == pytest.approx((4.94, 6.71), abs=0.25)  # Tredoux's
    assert row["picks_of"] == ("mock witnesses" if mock else "witnesses in target-absent lineups")
    assert fairness.picks()["picks"].to_list() == NORTJE
    if mock:
        assert "mockWitnesses" in db.lineup_fairness("s").sizes()["reason"].item()


def test_members_are_speakers_in_whatever_order_they_come(demo_store):
    counted = Counter(
        (row["probe"][:3], row["lineup"].split("|")[row["choice"] - 1][:3])
        for row in demo_store.sql(
            "SELECT t.probe, t.lineup, d.choice FROM decisions AS d JOIN trials AS t USING (trial_id) "
            "WHERE d.choice > 0 AND NOT d.is_target"
        )
    )
    fairness = connect(demo_store.folder).lineup_fairness("demo")
    targets = dict(fairness.sizes().select("lineup", "target").iter_rows())
    picks = fairness.picks().select("lineup", "member", "picks").rows()
    assert len(targets) == 8 and len(picks) == 8 * 5
    assert {(targets[lineup], member): n for lineup, member, n in picks if n} == counted


def test_a_member_whom_nobody_picks_makes_a_lineup_smaller(earwitness, tmp_path):
    rows = [{"trial": "t", "lineup_size": 4, "target_position": 0, "response": p} for p in "1212"]
    (row,) = load(earwitness, tmp_path, rows).lineup_fairness("s").sizes().to_dicts()
    assert (row["members"], row["tredoux_e"], row["effective_size"], row["bias"]) == (4, 2, 2, None)
    fair = np.random.default_rng(0).multinomial(4, [0.25] * 4, 20_000) / 4
    assert row["fair_tredoux_e"] == pytest.approx(1 / (fair**2).sum(axis=1).mean(), rel=0.01)


@pytest.fixture(scope="module")
def conditions(tmp_path_factory):
    """The suspect is second. Half of the other witnesses pick a foil, and the rest give no confidence."""
    rows = []
    for condition, kinds in SUSPECT_PICKS.items():
        for places, counts in zip(((2, None), (0, 2)), kinds, strict=True):
            trial = dict(zip(("target_position", "suspect_position"), places, strict=True))
            answers = [("2", 5 - level) for level, count in enumerate(counts) for _ in range(count)]
            answers += [("1", 5) if n % 2 else ("absent", None) for n in range(200 - len(answers))]
            rows += [
                {"trial": f"{condition} {places[0]} {n}", "condition": condition, "lineup_size": 6, **trial}
                | {"response": response, "confidence": confidence}
                for n, (response, confidence) in enumerate(answers)
            ]
    folder = tmp_path_factory.mktemp("conditions")
    return load(Commands(folder / "store"), folder, rows)


# From pROC 1.18.0, with all other answers scored 0: roc(partial.auc = c(1, 1 - up_to)), and the D of
# roc.test(method = "bootstrap", boot.n = 10000, paired = FALSE).
@pytest.mark.parametrize(
    ("up_to", "areas", "d"),
    [(None, [0.121475, 0.07655], 3.1915), (0.1, [0.0332548076923, 0.015028125], 3.1103)],
)
def test_partial_areas_and_their_test_agree_with_proc(conditions, up_to, areas, d):
    roc = conditions.lineup_roc("s", by="condition", up_to=up_to)
    assert roc.areas()["partial_auc"].to_list() == pytest.approx(areas, abs=1e-10)
    (test,) = roc.differences().to_dicts()
    assert (test["first"], test["up_to"]) == ("clean", pytest.approx(up_to or 0.26))
    assert test["estimate"] / test["se"] == pytest.approx(d, rel=0.03)


def test_the_roc_adds_up_suspect_picks_and_is_never_extended(conditions):
    points = conditions.lineup_roc("s", subset="condition=noisy").points()
    assert points["hit_rate"].to_list() == pytest.approx(np.cumsum(SUSPECT_PICKS["noisy"][0]) / 200)
    assert points["false_id_rate"].to_list() == pytest.approx(np.cumsum(SUSPECT_PICKS["noisy"][1]) / 200)
    assert "ends at" in conditions.lineup_roc("s", by="condition", up_to=0.3).areas()["reason"].item()
    assert "two groups" in conditions.lineup_roc("s").differences()["reason"].item()


def test_suspect_accuracy_leaves_foils_out_and_takes_a_base_rate(conditions):
    bands = conditions.suspect_accuracy("s", subset="condition=clean")
    assert bands["accuracy"].to_list() == pytest.approx([7 / 18, 12 / 27, 20 / 33, 31 / 40, 52 / 56])
    assert set(bands["innocent_suspect"]) == {"designated"}
    rare = conditions.suspect_accuracy("s", subset="condition=clean", cuts=[4], base_rate=0.2).row(
        1, named=True
    )
    assert (rare["confidence_from"], rare["accuracy"]) == (4, pytest.approx(83 / (83 + 4 * 13)))
    with pytest.raises(UserError, match="base rate"):
        conditions.suspect_accuracy("s", base_rate=50)


def test_a_real_parade_without_a_suspect_has_its_false_picks_shared_out(earwitness, test_data):
    file = test_data / "listeners/voice_parade/VoiceLineUp.csv"
    earwitness("ingest", "responses", file, "--study", "p", "--mapping", MAPPINGS / "voice_parade.toml")
    db, raw = connect(earwitness.folder), pl.read_csv(file, null_values="NA")
    end = db.lineup_roc("p").points().row(-1, named=True)
    assert (end["hit_rate"], end["false_id_rate"]) == pytest.approx((17 / 44, 45 / 48 / 9))  # as published
    assert (end["confidence"], end["innocent_suspect"]) == (None, "estimated")
    third = db.lineup_positions("p").rates().filter(position=3).row(0, named=True)
    for rate, rows in (("hit_rate", raw.filter(order=3)), ("foil_pick_rate", raw.remove(order=3))):
        assert third[rate] == pytest.approx((rows["parade_response"] == 3).mean())


def test_a_lean_is_measured_from_the_foils_on_offer(earwitness, tmp_path):
    """With the target always last, even picks of the foils fall early, and are no lean."""
    rows = [
        {
            "trial": f"{condition}{n}",
            "condition": condition,
            "lineup_size": 4,
            "target_position": 4,
            "response": p,
        }
        for condition, picks in (("even", "1234" * 10), ("early", "1112" * 10))
        for n, p in enumerate(picks)
    ]
    load(earwitness, tmp_path, rows)
    data = earwitness.graphql(
        '{ lineupPositions(study: "s", groupBy: ["condition"]) '
        "{ trend { groups { value } shift p responses } } }"
    )
    early, even = data["lineupPositions"]["trend"]
    assert (early["groups"], early["shift"], early["p"] < 0.001) == ([{"value": "early"}], -0.75, True)
    assert (even["shift"], even["p"], even["responses"]) == (0, 1, 30)


def test_a_study_without_lineups_gets_reasons(earwitness, tmp_path):
    db = load(earwitness, tmp_path, [{"stimulus_a": "a", "stimulus_b": "b", "response": "same"}])
    fairness, positions, roc = (
        db.lineup_fairness("s", mock_witnesses=True),
        db.lineup_positions("s"),
        db.lineup_roc("s"),
    )
    tables = [fairness.sizes, fairness.picks, positions.rates, positions.trend, roc.points, roc.areas]
    assert all(rows["reason"].item() for rows in [db.suspect_accuracy("s"), *(table() for table in tables)])
