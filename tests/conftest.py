import os
from pathlib import Path

import pytest
from commands import Commands
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def provided(variable, what):
    """A setting that some tests need. They skip without it, except in CI, where they fail."""
    if value := os.environ.get(variable):
        return value
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"set {variable} to {what}")


@pytest.fixture(scope="session")
def test_data():
    return Path(provided("EARWITNESS_TEST_DATA", "the folder of public test data")).resolve()


@pytest.fixture(scope="session")
def ecapa_folder():
    return Path(provided("EARWITNESS_TEST_ECAPA", "a folder with SpeechBrain's ECAPA model")).resolve()


@pytest.fixture
def store_folder(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def earwitness(store_folder):
    return Commands(store_folder)
