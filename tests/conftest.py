import os
from pathlib import Path

import pytest
from commands import Commands
from hypothesis import HealthCheck, settings
from provided import provided

from earwitness.cli.main import tune_process

tune_process()
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # or torch's idle threads slow the other test processes

pytest_plugins = [path.stem for path in sorted(Path(__file__).parent.glob("support/*_fixtures.py"))]

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--examples", type=int, help="how many sequences of corrections to try")


@pytest.fixture(scope="session")
def test_data():
    return Path(provided("EARWITNESS_TEST_DATA", "the folder of public test data")).resolve()


@pytest.fixture(scope="session")
def ecapa_folder():
    return Path(provided("EARWITNESS_TEST_ECAPA", "a folder with SpeechBrain's ECAPA model")).resolve()


@pytest.fixture
def earwitness(store_folder):
    return Commands(store_folder)
