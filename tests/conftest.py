import os
from pathlib import Path

import pytest
from commands import Commands
from hypothesis import HealthCheck, settings

pytest_plugins = [path.stem for path in sorted(Path(__file__).parent.glob("*_fixtures.py"))]

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def provided(variable, what):
    """A setting that some tests need. They skip without it, except in CI, where they fail."""
    if not os.environ.get(variable):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"set {variable} to {what}")
    return os.environ[variable]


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
