"""A back end fitted to listeners, and a fusion with them, last only as long as the answers that they hold."""

import lab
import numpy as np
import polars as pl
import pytest
import simulated_hearing as hearing
from commands import Commands
from simulated_hearing import CORPUS, LISTENERS, SPEAKERS, STIMULI, STUDY

pytestmark = pytest.mark.lengthy

PLAIN = {"heard", "unheard", "heard+unheard"}
ALL = PLAIN | {"ears", "heard+listeners", "twice"}


@pytest.fixture(scope="module")
def template(rated_template, tmp_path_factory):
    from lab_fixtures import copy_store

    earwitness = copy_store(rated_template, Commands(tmp_path_factory.mktemp("fused") / "store"))
    earwitness("calibrate", *STUDY, "--from", "heard", "--from", "unheard")
    earwitness("calibrate", *STUDY, "--from", "heard", "--listeners")
    earwitness("calibrate", *STUDY, "--from", "heard+listeners", "--from", "unheard", "--system", "twice")
    return earwitness


@pytest.fixture
def fused(earwitness, template):
    from lab_fixtures import copy_store

    return copy_store(template, earwitness)


def standing(earwitness):
    systems = {row["system"] for row in earwitness.sql("FROM system_performance WHERE study = 'rated'")}
    assert ("ears" in systems) == ("ears" in lab.rows(earwitness, "trained")["name"])
    return systems


def exclusion(earwitness, _):
    return earwitness("exclude", *STUDY, LISTENERS[0], "--reason", "asleep")


def corrected_answer(earwitness, folder):
    hearing.ratings().head(1).with_columns(rating=1).write_csv(folder / "fix.csv")
    return earwitness("ingest", "responses", folder / "fix.csv", *STUDY, "--replace")


def corrected_measurement(earwitness, folder):
    file = lab.table(folder / "fix.csv", [{"utterance": STIMULI[0], "f0_median": 99}])
    return earwitness("ingest", "measurements", file, *CORPUS, "--replace")


def corrected_vector(earwitness, folder):
    np.savez(folder / "fix.npz", **{STIMULI[0]: np.ones(6)})
    return earwitness("ingest", "embeddings", folder / "fix.npz", *CORPUS, "--model", "unheard", "--replace")


@pytest.mark.parametrize(
    ("change", "left"),
    [
        (exclusion, PLAIN),
        (corrected_answer, PLAIN),
        (corrected_measurement, ALL - {"ears"}),
        (corrected_vector, {"heard", "unheard", "heard+listeners"}),
    ],
)
def test_a_change_drops_what_rested_on_it_and_undo_brings_that_back(fused, tmp_path, change, left):
    before = lab.contents(fused)
    assert "`train listeners`" in change(fused, tmp_path).err
    assert standing(fused) == left
    fused("undo", lab.last_batch(fused), "--yes")
    assert lab.contents(fused) == before


def test_a_rule_of_exclusion_is_followed_when_a_later_load_brings_a_listener_under_it(fused, tmp_path):
    def describe(listener):
        fused(
            "ingest",
            "listeners",
            lab.table(tmp_path / f"{listener}.csv", [{"listener": listener, "deaf": "yes"}]),
            *STUDY,
        )

    describe(LISTENERS[0])
    assert standing(fused) == ALL
    fused("exclude", *STUDY, "--where", "deaf=yes", "--reason", "hearing")
    assert standing(fused) == PLAIN
    assert "2,436 answers" in fused("train", "listeners", *STUDY, "--name", "ears").out
    fused("score", *STUDY, "--backend", "ears")
    describe(LISTENERS[1])
    assert standing(fused) == PLAIN


def test_further_answers_leave_it_standing_and_a_refit_stands_in_the_way_of_their_undo(fused, tmp_path):
    more = hearing.ratings(seed=2).filter(listener=LISTENERS[0]).with_columns(listener=pl.lit("Latecomer"))
    hearing.load_ratings(fused, tmp_path / "more.csv", more)
    loaded = lab.last_batch(fused)
    assert standing(fused) == ALL
    fused("train", "listeners", *STUDY, "--name", "later")
    assert f"{loaded + 1} (train listeners)" in fused("undo", loaded, "--yes", fails=True).err


def test_an_exclusion_cannot_be_undone_under_a_fit_nor_the_fit_under_its_scores(fused):
    exclusion(fused, None)
    excluded = lab.last_batch(fused)
    fused("train", "listeners", *STUDY, "--name", "ears")
    fused("score", *STUDY, "--backend", "ears")
    assert f"{excluded + 1} (train listeners)" in fused("undo", excluded, "--yes", fails=True).err
    assert f"{excluded + 2} (score)" in fused("undo", excluded + 1, "--yes", fails=True).err


@pytest.mark.parametrize("person", [("--listener", LISTENERS[3]), ("--speaker", SPEAKERS[3])])
def test_forgetting_takes_them_away_for_good(fused, person):
    fused("forget", *person, "--yes")
    assert not standing(fused) - PLAIN
    assert lab.rows(fused, "change", table_name="trained").is_empty()


def test_undoing_an_exclusion_does_not_bring_back_a_forgotten_listeners_answers(fused):
    exclusion(fused, None)
    excluded = lab.last_batch(fused)
    fused("forget", "--listener", LISTENERS[3], "--yes")
    fused("undo", excluded, "--yes")
    assert standing(fused) == PLAIN


def test_a_package_keeps_the_scores_and_what_they_rest_on(fused, sqlite_only, tmp_path):
    exclusion(fused, None)
    fused("train", "listeners", *STUDY, "--name", "ears")
    fused("score", *STUDY, "--backend", "ears")
    fused("calibrate", *STUDY, "--from", "heard", "--listeners")
    fused("export", "package", *STUDY, "--out", tmp_path / "package")
    other = Commands(tmp_path / "other")
    other("ingest", "package", tmp_path / "package")
    for query in (
        "SELECT system, eer FROM system_performance",
        "SELECT DISTINCT system FROM human_machine_points",
    ):
        assert other.sql(f"{query} ORDER BY ALL") == fused.sql(f"{query} ORDER BY ALL")
    other("exclude", *STUDY, LISTENERS[1], "--reason", "asleep")
    assert {row["system"] for row in other.sql("FROM system_performance")} == PLAIN
