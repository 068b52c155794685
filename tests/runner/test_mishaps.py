"""Listeners in Chromium, while the server is killed, pages reload and networks drop. See `--kills`."""

import json
import signal
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from random import Random

import pytest
import running
from playwright.sync_api import Error
from running import Server, eventually, protocol_file

from earwitness.store.inbox import count_waiting

PROTOCOL = """
volume = false
tasks = ["same_different"]
recruiting.shared_computer = true
same_different = { practice = 0, confidence = false, gap = 0 }
"""
BROWSERS = 3


def revive(page, address, reload=False):
    """Load the page again if it is not showing the study, as a listener would. Returns its screen."""
    with suppress(Error):  # it is offline, or is reloading itself
        screen = page.evaluate("document.querySelector('main#screen')?.dataset.screen")
        if reload or screen in (None, "other_tab"):
            page.goto(address)
            page.wait_for_selector("[data-screen]", timeout=5000)
        page.mouse.click(1, 1)  # a browser plays nothing before a click
        return screen


@pytest.mark.slow
def test_no_answer_is_lost_doubled_or_asked_for_twice(each_database, runnable, chromium, request):
    random = Random(0)
    with ExitStack() as stack:
        server = stack.enter_context(Server(runnable, "--protocol", protocol_file(runnable, PROTOCOL)))
        pages = [stack.enter_context(chromium.new_context()).new_page() for _ in range(BROWSERS)]
        for page in pages:
            page.add_init_script(path=Path(running.__file__).with_name("robot.js"))
            eventually(lambda page=page: revive(page, server.address))
        for _ in range(request.config.getoption("kills")):
            for page in pages:
                revive(page, server.address)
            offline, reloaded = random.choice(pages), random.choice(pages)
            mishaps = [
                lambda page=offline: page.context.set_offline(True),
                lambda page=reloaded: revive(page, server.address, reload=True),
                lambda: server.stop(signal.SIGKILL),
            ]
            for mishap in random.sample(mishaps, len(mishaps)):
                time.sleep(random.uniform(0, 1))
                mishap()
            server.start()
            offline.context.set_offline(False)
        clicked = []
        for page in pages:
            page.add_init_script("localStorage.lastSitting = 'yes'")
            eventually(lambda page=page: revive(page, server.address, reload=True))
            eventually(lambda page=page: revive(page, server.address) == "finished")
            clicked += map(tuple, json.loads(page.evaluate("localStorage.clicked")))
    stored = runnable.sql("SELECT listener, trial_number, response FROM responses")
    assert sorted(tuple(row.values()) for row in stored) == sorted(clicked)
    assert len(stored) == 4 * len({row["listener"] for row in stored}) >= 4 * BROWSERS
    assert count_waiting(runnable.folder) == []
    runnable("verify", "--no-audio")
    print(f"{len(stored):,} answers")
