import csv
import io
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from browser_fixtures import WIDTHS
from playwright.sync_api import expect
from served import client, on_loopback

TOKEN = "correct-horse-battery-staple"

pytestmark = pytest.mark.slow

# Notes each sound that plays to its end.
LISTEN = """const play = Audio.prototype.play; window.heard = [];
Audio.prototype.play = function () {
  this.onended = () => heard.push(this.duration);
  return play.call(this);
};"""


def check_layout(page, folder):
    assert page.locator("img").count() >= 4
    assert page.locator("img").evaluate_all("images => images.every(image => image.naturalWidth > 0)")
    for name, width in WIDTHS.items():
        page.set_viewport_size({"width": width, "height": 850})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        page.screenshot(path=folder / f"{name}.png", full_page=True)


def check_playback(page, store):
    button = page.locator("#twins button").first
    key = button.get_attribute("aria-label").removeprefix("Play ")
    button.click()
    expect(button).to_have_attribute("aria-pressed", "true")
    expect(button).to_have_attribute("aria-pressed", "false", timeout=60_000)
    (utterance,) = store.sql(f"FROM utterances WHERE utterance = '{key}'")
    assert page.evaluate("heard") == [pytest.approx(utterance["duration_s"], abs=0.01)]


def download(page, name):
    with page.expect_download() as started:
        page.locator("#speakers").get_by_role("link", name=name).first.click()
    return started.value.path().read_text(encoding="utf-8-sig")


@pytest.mark.parametrize("fixture", ["demo_store", "voxsim_store"])
def test_the_served_report_fits_both_widths_and_its_downloads_work(request, page, tmp_path, fixture):
    store = request.getfixturevalue(fixture)
    with on_loopback(store.folder) as address:
        page.goto(address)
        check_layout(page, tmp_path)
        assert ElementTree.fromstring(download(page, "SVG")).get("width") == "252pt"
        rows = list(csv.DictReader(io.StringIO(download(page, "CSV"))))
        assert len(rows) == len(store.sql("FROM speaker_sensitivity"))
        page.get_by_role("link", name="Studies").click()
        page.get_by_role("link", name=fixture.removesuffix("_store")).click()
        expect(page.locator("#speakers")).to_be_visible()


def test_the_written_file_plays_its_own_audio(page, demo_store, tmp_path):
    demo_store("report", "--out", tmp_path / "demo.html", "--audio")
    page.add_init_script(LISTEN)
    page.goto((tmp_path / "demo.html").as_uri())
    check_layout(page, tmp_path)
    check_playback(page, demo_store)


def test_a_browser_with_the_token_plays_served_audio_and_is_told_when_it_cannot(page, demo_store, tmp_path):
    folder = shutil.copytree(demo_store.folder, tmp_path / "store")
    page.add_init_script(LISTEN)
    with on_loopback(folder, TOKEN) as address:
        page.goto(address.replace("//", f"//anyone:{TOKEN}@"))
        check_playback(page, demo_store)
        (folder / "store.sqlite").unlink()
        page.locator("#disagreements button").first.click()
        expect(page.get_by_role("alert")).to_contain_text("The server's log says why.", timeout=60_000)
        assert ["404" in fault for fault in page.faults] == [True]
        page.faults.clear()


def test_audio_is_the_stored_span_and_only_of_an_unchanged_file(earwitness, tmp_path):
    sound = np.random.default_rng(0).integers(-9000, 9000, (8000 * 40, 2), np.int16)
    soundfile.write(tmp_path / "talk.wav", sound, 8000)
    (tmp_path / "corpus.csv").write_text(
        "utterance,speaker,path,start,end,channel\nshort,A,talk.wav,1,2.5,1\nlong,B,talk.wav,2,40,0\n"
    )
    earwitness("ingest", "corpus", tmp_path / "corpus.csv", "--corpus", "talk")
    ids = {row["utterance"]: row["utterance_id"] for row in earwitness.sql("FROM utterances")}
    with client(earwitness.folder) as http:
        for key, expected in (("short", sound[8000:20_000, 1]), ("long", sound[16_000:256_000, 0])):
            heard, rate = soundfile.read(io.BytesIO(http.get(f"/audio/{ids[key]}").content), dtype="int16")
            assert rate == 8000
            np.testing.assert_allclose(heard, expected, atol=1)
        for wrong in ("0", "99", "9" * 30, "-1", "short", "talk.wav"):
            assert http.get(f"/audio/{wrong}").status_code == 404
        assert "no study yet" in http.get("/").text
        assert http.get("/?study=pilot").status_code == 404
        soundfile.write(tmp_path / "talk.wav", sound[::2], 8000)
        refusal = http.get(f"/audio/{ids['short']}")
        assert (refusal.status_code, "has changed" in refusal.text, "talk" in refusal.text) == (
            404,
            True,
            False,
        )
