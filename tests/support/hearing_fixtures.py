"""The study of `simulated_hearing.py`, made once."""

import pytest
import simulated_hearing as hearing
from commands import Commands
from simulated_hearing import STUDY


@pytest.fixture(scope="session")
def rated_template(tmp_path_factory):
    """It has the systems `heard`, `unheard` and the fitted `ears`. `said` is what the training printed."""
    folder = tmp_path_factory.mktemp("rated")
    earwitness = Commands(folder / "store")
    hearing.load_corpus(earwitness, folder)
    hearing.load_ratings(earwitness, folder / "ratings.csv", hearing.ratings())
    for model in hearing.VECTORS:
        earwitness("score", *STUDY, "--model", model)
    earwitness.said = earwitness("train", "listeners", *STUDY, "--name", "ears").out
    earwitness("score", *STUDY, "--backend", "ears")
    return earwitness


@pytest.fixture
def rated(earwitness, rated_template):
    from lab_fixtures import copy_store

    return copy_store(rated_template, earwitness)
