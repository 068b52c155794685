"""Stores that several test modules read. Do not write to them."""

from pathlib import Path

import pytest
from commands import Commands

MAPPINGS = Path(__file__).parents[2] / "examples" / "mappings"


@pytest.fixture(scope="session")
def demo_store(tmp_path_factory):
    earwitness = Commands(tmp_path_factory.mktemp("demo") / "earwitness-store")
    earwitness.printed = earwitness("demo")
    return earwitness


@pytest.fixture(scope="session")
def voxsim_store(tmp_path_factory, test_data):
    earwitness = Commands(tmp_path_factory.mktemp("voxsim") / "store")
    ratings = test_data / "listeners/voxsim/voxsim_train_list_raw.txt"
    earwitness("ingest", "responses", ratings, "--study", "voxsim", "--mapping", MAPPINGS / "voxsim.toml")
    return earwitness
