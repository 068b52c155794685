"""The study of `running.py`, made once."""

import os
import shutil

import pytest
import running
from commands import Commands
from lab_fixtures import copy_store


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=4, help="how often to kill the server under its listeners")


def installed(program):
    """A program's path. A test skips without it, except in CI, where it fails."""
    return shutil.which(program) or (pytest.fail if os.environ.get("CI") else pytest.skip)(
        f"install {program}"
    )


@pytest.fixture(scope="session")
def designed(tmp_path_factory, lab_inputs):
    earwitness = Commands(tmp_path_factory.mktemp("designed") / "store")
    running.design(earwitness, lab_inputs, earwitness.folder.parent)
    return earwitness


@pytest.fixture
def runnable(earwitness, designed, monkeypatch):
    """A store of the test's own, on the database under test, as `running.design` leaves it."""
    monkeypatch.setattr("earwitness.runner.keeper.PAUSE_SECONDS", 0.1)
    return copy_store(designed, earwitness)
