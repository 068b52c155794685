"""Triplets in a real browser: what is stored is what was picked, among the voices that were played."""

import lab
import numpy as np
import pytest
from browser_fixtures import WIDTHS
from lab import STUDY
from running import A, B, C, Listener, Server, in_process, protocol_file, source
from scripted import Scripted, contour

TRIPLETS = [f"{A}/1|{B}/1|{A}/2", f"{C}/1|{B}/2|{A}/3"]
PROTOCOL = "volume = false\nfeedback = true\ntasks = ['odd_one_out']\n[odd_one_out]\npractice = 0\ngap = 0.1"

# A voice plays too briefly for a test on a busy machine to see it.
NOTE_REPLAY = """voice => new MutationObserver(changes => {
    if (changes.some(change => change.oldValue === "playing")) voice.dataset.replayed = "yes";
}).observe(voice, { attributeFilter: ["data-state"], attributeOldValue: true })"""


@pytest.fixture
def triplets(runnable, tmp_path):
    runnable(
        "ingest",
        "trials",
        lab.table(tmp_path / "t.csv", [{"voices": v} for v in TRIPLETS]),
        *STUDY,
    )
    return runnable


class Picker(Scripted):
    def _odd_one_out(self):
        picks = self.page.get_by_role("button", name="Choose: Voice")
        assert self.page.evaluate(
            "[...document.querySelectorAll('.card button')].every(each => each.disabled)"
            " || !document.querySelector('[data-state=waiting]')"
        )
        second = self.page.locator("button.voice:enabled").nth(1)
        second.evaluate(NOTE_REPLAY)
        self._press(second)
        self.page.wait_for_selector("[data-replayed]")
        self.look("odd_one_out")
        self._note(response=str(pick := self.random.randint(1, 3)))
        if self.by == "keyboard":
            return self.page.keyboard.press(str(pick))
        return self._press(picks.nth(pick - 1))


@pytest.mark.slow
def test_by_mouse_keyboard_and_touch(triplets, lab_inputs, chromium):
    names = {name for voices in TRIPLETS for name in voices.split("|")}
    contours = {name: contour(source(lab_inputs, name)[0]) for name in names}

    def recognise(sound):
        return max(names, key=lambda name: np.corrcoef(contours[name], sound["contour"])[0, 1])

    given = []
    with Server(triplets, "--protocol", protocol_file(triplets, PROTOCOL)) as server:
        for seed, by in enumerate(("mouse", "keyboard", "touch")):
            width = WIDTHS["phone" if by == "touch" else "laptop"]
            with chromium.new_context(
                viewport={"width": width, "height": 800}, has_touch=by == "touch"
            ) as new:
                page = new.new_page()
                page.set_default_timeout(60_000)

                def look(_, page=page, width=width):
                    assert page.evaluate("document.documentElement.scrollWidth") == width

                listener = Picker(page, seed, by=by, look=look)
                listener.open(server.address)
                assert listener.take_part() == "finished"
                for number, clicked in listener.clicked.items():
                    *heard, again = map(recognise, listener.heard(number))
                    assert again == heard[1]
                    given.append(("|".join(heard), clicked["response"], "1|2|1"))
    stored = triplets.sql("SELECT voices, response, listens_voices FROM responses")
    assert len(given) == 6
    assert sorted(tuple(row.values()) for row in stored) == sorted(given)


@pytest.mark.lengthy
def test_only_a_pick_is_taken_and_only_a_true_odd_one_counts_in_the_feedback(triplets):
    with in_process(triplets, PROTOCOL) as client:
        listener = Listener(client)
        listener.go(1)
        assert listener.send(listener.answer(1) | {"response": "0"}).status_code == 400
        standing = listener.send(*(listener.answer(step) | {"response": "2"} for step in (1, 2))).json()
    assert standing["feedback"] == {"correct": 1, "total": 1}
