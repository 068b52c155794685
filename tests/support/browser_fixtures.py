"""Real Chromium, whose pages fail a test if they log an error or ask for anything beyond loopback."""

import os
import shutil
from urllib.parse import urlsplit

import pytest

WIDTHS = {"laptop": 1366, "phone": 390}


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import expect, sync_playwright

    if not (program := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("install chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(chromium):
    """`page.faults` lists what went wrong. A test that expects a fault clears it."""
    with chromium.new_context(viewport={"width": WIDTHS["laptop"], "height": 850}, has_touch=True) as context:
        context.set_default_timeout(60_000)
        opened = context.new_page()
        opened.faults = []

        def is_outside(address):
            return address.startswith("http") and urlsplit(address).hostname != "127.0.0.1"

        context.route(is_outside, lambda route: (opened.faults.append(route.request.url), route.abort()))
        opened.on("console", lambda message: message.type == "error" and opened.faults.append(message.text))
        opened.on("pageerror", lambda error: opened.faults.append(str(error)))
        yield opened
        assert opened.faults == []
