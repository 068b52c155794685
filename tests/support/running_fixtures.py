"""The study of `running.py`, made once, and the browsers that take it."""

import os
import shutil

import pytest
import running
from commands import Commands
from lab_fixtures import copy_store

# Without names to look up or a proxy, Firefox can reach nothing but the address that it is given.
OFFLINE = {"network.dns.disabled": True, "network.proxy.type": 0, "network.trr.mode": 5}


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


@pytest.fixture
def firefox():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.firefox.launch(
            channel="moz-firefox", executable_path=installed("firefox-esr"), firefox_user_prefs=OFFLINE
        )
        yield browser
        browser.close()
