import csv
import io
import re
import shutil
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from browser_fixtures import WIDTHS
from commands import Commands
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


# The elements that reach past the screen's edge, or scroll sideways within it.
CUT = """[...document.querySelectorAll("main *")].filter((each) =>
  each.getBoundingClientRect().right > innerWidth
  || (each.matches(".scroll, td") && each.scrollWidth > each.clientWidth)
).map((each) => each.outerHTML.slice(0, 200))"""


@pytest.fixture(scope="module")
def store(demo_store, tmp_path_factory):
    earwitness = Commands(shutil.copytree(demo_store.folder, tmp_path_factory.mktemp("served") / "store"))
    earwitness("exclude", "sim07", "--study", "demo", "--reason", "test")
    return earwitness


@pytest.fixture(scope="module")
def demo(store):
    """One server for all tests, so that it draws its report once."""
    with on_loopback(store.folder, TOKEN) as address:
        yield address.replace("//", f"//anyone:{TOKEN}@")


@pytest.fixture(scope="module")
def voxsim(voxsim_store):
    with on_loopback(voxsim_store.folder) as address:
        yield address


@pytest.fixture(params=WIDTHS)
def sized(request, page):
    page.set_viewport_size({"width": WIDTHS[request.param], "height": 850})
    return page


def check_layout(page, images=4):
    assert page.locator("img").count() >= images
    assert page.locator("img").evaluate_all("images => images.every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    assert page.evaluate(CUT) == []


def check_playback(page, store, part="#twins"):
    button = page.locator(f"{part} button").first
    key = button.get_attribute("aria-label").removeprefix("Play ")
    button.tap()
    expect(button).to_have_attribute("aria-pressed", "true")
    expect(button).to_have_attribute("aria-pressed", "false")
    (utterance,) = store.sql(f"FROM utterances WHERE utterance = '{key}'")
    assert page.evaluate("heard") == [pytest.approx(utterance["duration_s"], abs=0.01)]


def download(page, name):
    with page.expect_download() as started:
        page.locator("#speakers").get_by_role("link", name=name).first.click()
    return started.value.path().read_text(encoding="utf-8-sig")


def test_the_counts_follow_an_exclusion_and_a_sort_is_one_response(sized, demo):
    sized.goto(demo)
    check_layout(sized)
    text = " ".join(sized.locator("main").inner_text().split())
    assert "23 listeners 224 trials 5,152 responses" in text
    assert "Excluded: 1 listener and 224 responses." in text
    # Each listener answers 160 pairs, 48 lineups and 16 sorts.
    sizes = {"Same/different": f"{23 * 160:,}", "Lineup": f"{23 * 48:,}", "Sort": f"{23 * 16}"}
    rows = sized.locator("#tasks tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(c => c.textContent))"
    )
    assert [row[:3] for row in rows] == [[task, "23", size] for task, size in sizes.items()]
    counts = " ".join(sized.locator("figure .counts").all_inner_texts())
    assert set(re.findall(r"([\d,]+) responses\b", counts)) == set(sizes.values())
    sized.get_by_role("link", name="Studies").tap()
    expect(sized.locator("tbody td")).to_have_text(
        ["demo", "23", "224", "5,152", re.compile(r"\d"), "1", "224"]
    )
    check_layout(sized, images=0)
    sized.get_by_role("link", name="demo").tap()
    expect(sized.locator("#speakers")).to_be_visible()


def test_any_of_a_thousand_speakers_is_found_by_touch(sized, voxsim, voxsim_store):
    sized.goto(voxsim)
    check_layout(sized)
    table = sized.locator("#every-speaker .long").first
    names = table.locator("tbody td:first-child")
    speakers = voxsim_store.sql("FROM speaker_sensitivity WHERE d_prime IS NOT NULL ORDER BY d_prime")
    sized.get_by_role("link", name="Look up any of the 1,142 speakers").tap()
    for end in (0, -1):
        table.get_by_role("button", name="d′").tap()
        shown = float(table.locator("tbody td:last-child").first.text_content().replace("−", "-"))
        assert shown == pytest.approx(speakers[end]["d_prime"], abs=0.005)
    sized.get_by_role("button", name="Show more").first.tap()
    expect(names).to_have_count(58)

    wanted = speakers[500]
    sized.get_by_role("searchbox").tap()
    sized.keyboard.type(wanted["speaker"].upper())
    expect(names).to_have_text([wanted["speaker"]])
    hits = f"{wanted['hits']} of {wanted['target_responses']}"
    expect(table.locator("tbody")).to_contain_text(hits)
    names.get_by_role("link").tap()
    expect(sized.locator("h1")).to_have_text(wanted["speaker"])
    expect(sized.locator("#listeners-rates")).to_contain_text(hits)
    check_layout(sized, images=0)
    other = sized.locator("#confusions tbody a").first
    name = other.text_content()
    other.tap()
    expect(sized.locator("h1")).to_have_text(name)
    expect(sized.locator("#confusions")).to_be_visible()


def test_a_speakers_page_plays_their_voice(sized, demo, store):
    sized.add_init_script(LISTEN)
    sized.goto(demo)
    sized.get_by_role("searchbox").fill("nobody")
    expect(sized.get_by_text("No speaker in this table has that name.").first).to_be_visible()
    sized.get_by_role("searchbox").fill("m03")
    sized.locator("#every-speaker").get_by_role("link", name="m03").first.tap()
    expect(sized.locator("#recordings button").first).to_have_accessible_name(re.compile("^Play m03/"))
    check_layout(sized, images=0)
    check_playback(sized, store, "#recordings")


def test_the_downloads_work(page, demo, voxsim, store, voxsim_store):
    for address, earwitness in ((demo, store), (voxsim, voxsim_store)):
        page.goto(address)
        assert ElementTree.fromstring(download(page, "SVG")).get("width") == "252pt"
        rows = list(csv.DictReader(io.StringIO(download(page, "CSV"))))
        assert len(rows) == len(earwitness.sql("FROM speaker_sensitivity WHERE accuracy IS NOT NULL"))


def test_the_written_file_is_searched_and_plays_its_own_audio(page, demo_store, tmp_path):
    demo_store("report", "--out", tmp_path / "demo.html", "--audio")
    page.add_init_script(LISTEN)
    page.goto((tmp_path / "demo.html").as_uri())
    check_layout(page)
    page.set_viewport_size({"width": WIDTHS["phone"], "height": 850})
    expect(page.locator("#tasks .cards")).to_be_visible()
    check_layout(page)
    page.get_by_role("searchbox").fill("f05")
    assert {name.strip() for name in page.locator("#every-speaker td:first-child").all_inner_texts()} == {
        "f05"
    }
    check_playback(page, demo_store)


def test_a_browser_with_the_token_plays_served_audio_and_is_told_when_it_cannot(page, demo, store, request):
    page.add_init_script(LISTEN)
    page.goto(demo)
    check_playback(page, store)
    database = store.folder / "store.sqlite"
    request.addfinalizer(partial(database.rename(store.folder / "moved").rename, database))
    page.locator("#disagreements button").first.click()
    expect(page.get_by_role("alert")).to_contain_text("The server's log says why.")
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
