import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from browser_fixtures import WIDTHS
from commands import Commands

DASHBOARD = Path(__file__).parents[2] / "examples" / "dashboard.py"
PASSWORD = "a-password-for-this-test"

pytestmark = pytest.mark.slow


@contextmanager
def dashboard(folder, home):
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


@pytest.mark.parametrize(
    ("store", "charts", "texts"),
    [
        ("demo_store", 3, ["8 speakers", "Do machines agree?", "phonetic"]),
        # 11,968 hits and 29,713 correct rejections of 49,964 ratings
        ("voxsim_store", 2, ["1,142 speakers", "49,964", "83.4%"]),
    ],
)
def test_it_draws_from_a_copy_of_the_snapshot_alone(request, page, tmp_path, store, charts, texts):
    shutil.copy(request.getfixturevalue(store).folder / "analytics.duckdb", tmp_path)
    with dashboard(tmp_path, tmp_path) as address:
        page.goto(address)
        for text in texts:
            page.get_by_text(text).first.wait_for()
        page.locator(".vega-embed canvas").nth(charts - 1).wait_for()
        assert page.locator(".vega-embed canvas").count() == charts
        assert page.get_by_text("Open in Vega Editor").count() == 0
        for name, width in WIDTHS.items():
            page.set_viewport_size({"width": width, "height": 1800})
            page.wait_for_timeout(1000)
            page.screenshot(path=tmp_path / f"{name}.png")
        page.close()


def test_it_refreshes_and_keeps_the_chosen_study(page, tmp_path):
    earwitness = Commands(tmp_path / "o'neil's store")

    def ingest(study, listeners):
        rows = "".join(f"L{number},a,b,same,same\n" for number in range(listeners))
        (tmp_path / "answers.csv").write_text(f"listener,stimulus_a,stimulus_b,truth,response\n{rows}")
        earwitness("ingest", "responses", tmp_path / "answers.csv", "--study", study)

    ingest("first", 111)
    ingest("second", 222)
    with dashboard(earwitness.folder, tmp_path) as address:
        page.goto(address)
        page.get_by_text("111", exact=True).first.wait_for()
        page.get_by_label("Study").select_option("second")
        page.get_by_text("222", exact=True).first.wait_for()
        ingest("second", 333)
        page.get_by_text("333", exact=True).first.wait_for()
        assert page.get_by_label("Study").input_value() == "second"
        page.close()


def test_its_counts_follow_exclusions_and_one_kind_of_truth_has_no_accuracy(page, tmp_path):
    earwitness = Commands(tmp_path / "store")
    rows = "".join(f"L{number},a,b,different,different,{number % 2 or ''}\n" for number in range(41))
    (tmp_path / "answers.csv").write_text(f"listener,stimulus_a,stimulus_b,truth,response,confidence\n{rows}")
    earwitness("ingest", "responses", tmp_path / "answers.csv", "--study", "s", "--confidence-scale", "1:5")
    earwitness("exclude", "L1", "L2", "--study", "s", "--reason", "asleep")
    with dashboard(earwitness.folder, tmp_path) as address:
        page.goto(address)
        for text in ("39", "and 2 excluded", "19 responses with a confidence."):
            page.get_by_text(text, exact=True).first.wait_for()
        assert page.get_by_text("Accuracy", exact=True).count() == 0
        page.close()
