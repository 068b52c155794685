import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from browser_fixtures import WIDTHS
from commands import Commands
from playwright.sync_api import expect

from earwitness.store.layout import SNAPSHOT

DASHBOARD = Path(__file__).parents[2] / "examples" / "dashboard.py"
PASSWORD = "a-password-for-this-test"

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("dashboard") / "o'neil's store"


@pytest.fixture(scope="module")
def dashboard(folder):
    """The address of one server, which is slow to start, for all the tests."""
    home = folder.parent
    folder.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--headless", "--port", str(port), "--token-password", PASSWORD]
    command = [sys.executable, "-m", "marimo", "run", *options, DASHBOARD, "--", "--store", folder]
    homes = {f"XDG_{kind}_HOME": str(home) for kind in ("CONFIG", "CACHE", "STATE")}
    with subprocess.Popen(command, env=os.environ | homes, cwd=home) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/?access_token={PASSWORD}"
        finally:
            server.terminate()


@pytest.fixture
def publish(folder):
    """Gives the dashboard a copy of a store's snapshot alone, in one step as a store does."""

    def replace(store):
        Path(shutil.copyfile(store.folder / SNAPSHOT, folder / "next")).replace(folder / SNAPSHOT)

    return replace


def wait_for(page, *texts):
    for text in texts:
        page.get_by_text(text, exact=True).first.wait_for()


def check_layout(page, charts):
    expect(page.locator(".vega-embed canvas")).to_have_count(charts)
    assert page.get_by_text("Open in Vega Editor").count() == 0
    for width in WIDTHS.values():
        page.set_viewport_size({"width": width, "height": 850})
        page.wait_for_function(
            """() => [...document.querySelectorAll(".numbers")].every((table) =>
              table.getBoundingClientRect().right <= innerWidth)"""
        )


def test_its_counts_follow_an_exclusion_and_the_chosen_task(page, dashboard, publish, demo_store, tmp_path):
    earwitness = Commands(shutil.copytree(demo_store.folder, tmp_path / "store"))
    earwitness("exclude", "sim07", "--study", "demo", "--reason", "test")
    publish(earwitness)
    page.goto(dashboard)
    # Each listener answers 160 pairs, 48 lineups and 16 sorts.
    wait_for(page, "23", "and 1 excluded", f"{23 * 160:,}", "and 160 excluded", "phonetic")
    wait_for(page, f"{23 * 160:,} responses with a confidence.")
    wait_for(page, "Listeners in all tasks: 23, and 1 excluded. Responses: 5,152, and 224 excluded.")
    check_layout(page, charts=3)
    page.get_by_label("Task").select_option("sort")
    wait_for(page, "23", f"{23 * 16}", "and 16 excluded")
    wait_for(page, "earwitness ingest responses ANSWERS.csv --study demo --confidence-scale LOW:HIGH")


def test_any_of_a_thousand_speakers_is_found_by_touch(page, dashboard, publish, voxsim_store):
    publish(voxsim_store)
    page.goto(dashboard)
    # There are 11,968 hits and 29,713 correct rejections in 49,964 ratings.
    wait_for(page, "49,964", "83.4%", "earwitness score --study voxsim --model MODEL")
    page.get_by_text("15 of 1,142 speakers").wait_for()
    check_layout(page, charts=2)
    speakers = voxsim_store.sql(
        "FROM speaker_sensitivity WHERE d_prime IS NOT NULL ORDER BY d_prime DESC, speaker"
    )
    names = page.locator(".numbers td:first-child")
    page.get_by_label("From the").select_option("highest")
    expect(names.first).to_have_text(speakers[0]["speaker"])
    for width, wanted in zip(WIDTHS.values(), speakers[500:], strict=False):
        page.set_viewport_size({"width": width, "height": 850})
        page.get_by_role("textbox").tap()
        page.get_by_role("textbox").fill(wanted["speaker"].upper())
        expect(names).to_have_text([wanted["speaker"]])
        expect(page.locator(".numbers")).to_contain_text(f"{wanted['hits']}/{wanted['target_responses']}")


def test_it_explains_a_bad_snapshot_refreshes_and_keeps_the_chosen_study(
    page, dashboard, folder, publish, tmp_path
):
    earwitness = Commands(tmp_path / "store")

    def ingest(study, listeners):
        rows = "".join(
            f"L{number},a,b,<b>x</b>,y,different,{number % 2 or ''}\n" for number in range(listeners)
        )
        header = "listener,stimulus_a,stimulus_b,speaker_a,speaker_b,response,confidence"
        (tmp_path / "answers.csv").write_text(f"{header}\n{rows}")
        earwitness(
            "ingest", "responses", tmp_path / "answers.csv", "--study", study, "--confidence-scale", "1:5"
        )

    (folder / SNAPSHOT).unlink(missing_ok=True)
    page.goto(dashboard)
    wait_for(page, "No snapshot")
    (folder / SNAPSHOT).write_bytes(b"damaged" * 9999)
    wait_for(page, "Unreadable snapshot", f"earwitness status --store {shlex.quote(str(folder))}")

    ingest("first", 111)
    ingest("second", 22)
    publish(earwitness)
    wait_for(page, "111")
    page.get_by_label("Study").select_option("second")
    wait_for(page, "22")
    ingest("second", 41)
    earwitness("exclude", "L1", "L2", "--study", "second", "--reason", "asleep")
    publish(earwitness)
    wait_for(page, "39", "and 2 excluded", "19 responses with a confidence.", "<b>x</b>")
    assert page.get_by_label("Study").input_value() == "second"
    # One kind of truth gives no accuracy.
    assert page.get_by_text("Accuracy", exact=True).count() == 0
