"""The report's map of voices, read as a page and used in a real browser."""

import re
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from browser_fixtures import WIDTHS
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect
from reports import Page
from served import on_loopback
from simulated_space import PATTERN, answers, planted

from earwitness.api import connect
from earwitness.api.report import drawing
from earwitness.api.report.sections import space
from earwitness.api.report.study import Study
from earwitness.api.report.voice_map import voice_map


@settings(max_examples=4)
@given(st.sampled_from([6, 40, 500]), st.integers(0, 99), st.booleans())
def test_no_name_covers_another_or_leaves_the_panel(count, seed, is_line):
    x, y = np.random.default_rng(seed).standard_t(3, size=(2, count))
    voices = pl.DataFrame({"dimension_1": x, "dimension_2": None if is_line else y, "playable_id": None})
    with drawing.styled():
        spots = voice_map(
            voices.with_columns(name=pl.format("id1{}", pl.int_range(count))), "t", ["x", "y"]
        ).spots
    assert len({spot.voice.speaker for spot in spots}) == (count if count <= 40 else 20)
    assert all(0 < spot.left < 1 - spot.width and 0 < spot.bottom < 1 - spot.height for spot in spots)
    assert all(
        abs(a.left - b.left) > a.width or abs(a.bottom - b.bottom) > a.height
        for a, b in combinations(spots, 2)
    )


@pytest.mark.lengthy
def test_triplets_are_drawn_with_true_counts_and_guesses_give_a_reason(earwitness, tmp_path):
    for name, noise in (("heard", 0.4), ("guessed", 1e3)):
        answers("odd_one_out", planted(12, seed=5), 500, seed=6, noise=noise).write_csv(
            file := tmp_path / f"{name}.csv"
        )
        earwitness("ingest", "responses", file, "--study", name, *PATTERN)
    earwitness("report", "--study", "heard", "--out", out := tmp_path / "heard.html")
    page, db = Page(out.read_text(encoding="utf-8")), connect(earwitness.folder)
    assert "12 speakers of 12, from 500 responses" in page.text
    assert "earwitness measure --corpus heard" in page.text
    assert "data-sound=" not in page.html
    assert {f"v{number:02}" for number in range(12)} < set(page.labels("voice-space"))
    drawn = [float(row["dimension_1"]) for row in page.rows["voice-space"]]
    assert drawn == pytest.approx(list(db.voice_space("heard").positions()["dimension_1"]), abs=1e-4)
    (lacking,) = space.section(Study(db.current_snapshot(), "guessed")).lacking
    assert "no structure" in lacking.why
    assert lacking.command == "design odd-one-out --corpus guessed --study NEW"


@pytest.mark.slow
def test_a_name_plays_its_speaker_by_touch_and_by_keyboard(chromium, demo_store):
    phone = {"viewport": {"width": WIDTHS["phone"], "height": 800}, "has_touch": True}
    with on_loopback(demo_store.folder) as address, chromium.new_context(**phone) as context:
        page = context.new_page()
        page.goto(address, timeout=120_000)
        first, second = page.locator("#voice-space button").all()[:2]
        assert min(first.bounding_box()[side] for side in ("width", "height")) >= 24
        for button, press in (
            (first, first.tap),
            (second, lambda: [page.keyboard.press(key) for key in ("Tab", "Enter")]),
        ):
            with page.expect_response(lambda reply: reply.request.resource_type == "fetch") as fetched:
                press()
            expect(button).to_have_attribute("aria-pressed", "true")
            number = re.findall(r"\d+", fetched.value.url)[-1]
            (played,) = demo_store.sql(f"SELECT speaker FROM utterances WHERE utterance_id = {number}")
            assert (fetched.value.ok, button.get_attribute("aria-label")) == (
                True,
                f"Play {played['speaker']}",
            )
