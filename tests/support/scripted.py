"""A scripted listener in a real browser, who notes what they clicked."""

import io
import time
from random import Random

import numpy as np
import soundfile

ENDINGS = ("finished", "screened_out", "declined", "closed", "full", "bad_link", "other_tab", "failed")
BANDS = 30
# Counts the screens, so that two alike in a row can be told apart, and notes each sound that is started.
# The 5 s in which the obrien preset wants an answer are stretched, since a busy machine may take longer.
WATCH = f"""
    window.screens = 0;
    window.started = [];
    new MutationObserver(() => (window.screens += 1))
        .observe(document, {{ subtree: true, attributeFilter: ["data-screen"] }});
    const start = AudioBufferSourceNode.prototype.start;
    AudioBufferSourceNode.prototype.start = function (when) {{
        const samples = this.buffer.getChannelData(0), contour = Array({BANDS}).fill(0);
        samples.forEach((sample, at) => (contour[Math.floor(at * {BANDS} / samples.length)] += sample ** 2));
        const place = document.getElementById("place").textContent;
        window.started.push({{ when, seconds: this.buffer.duration, contour, place }});
        start.call(this, when);
    }};
    const wait = setTimeout;
    window.setTimeout = (act, ms) => wait(act, ms === 5000 ? 500000 : ms);
"""
# Makes the audio clock run 8 times as fast. Every sound is still played to its end, after its gap.
HURRY = """{
    const clock = Object.getOwnPropertyDescriptor(BaseAudioContext.prototype, "currentTime").get;
    const hurried = { get() { return 8 * clock.call(this); } };
    Object.defineProperty(BaseAudioContext.prototype, "currentTime", hurried);
    const timed = [[AudioBufferSourceNode, "start"], [OscillatorNode, "start"], [OscillatorNode, "stop"]];
    for (const [kind, name] of timed) {
        const original = kind.prototype[name];
        kind.prototype[name] = function (when) {
            if (this.playbackRate) this.playbackRate.value = 8;
            original.call(this, when / 8);
        };
    }
}"""
NEXT_KEY = """node => {
    if (node === document.activeElement) return "Enter";
    return document.activeElement.compareDocumentPosition(node) & 4 ? "Tab" : "Shift+Tab";
}"""


def contour(samples):
    """The course of a sound's power, as `WATCH` takes it."""
    return np.bincount(np.arange(len(samples)) * BANDS // len(samples), samples**2)


class Scripted:
    """`clicked` has what was given in each trial, by its number. `look(name)` is called on each screen.

    They press buttons `by` "mouse", "touch" or "keyboard".
    """

    def __init__(self, page, seed=0, *, headphones=True, look=lambda name: None, by="mouse"):
        self.page, self.random, self.headphones, self.look, self.by = page, Random(seed), headphones, look, by
        self.clicked, self._sounds, self._seen = {}, {}, 0
        page.add_init_script(HURRY + WATCH)
        page.on("response", lambda reply: "/sound/" in reply.url and self._sounds.update({reply.url: reply}))

    def heard(self, number):
        """The sounds that a trial started, since the page was opened."""
        return [
            each for each in self.page.evaluate("started") if each["place"].startswith(f"Trial {number} ")
        ]

    def open(self, address):
        self._seen = 0
        self.page.goto(address)

    def take_part(self):
        """Go on to an ending, and name it."""
        while (screen := self.take_screen()) not in ENDINGS:
            pass
        return screen

    def take_screen(self):
        state = self.page.wait_for_function(
            """seen => {
                const name = document.querySelector("main").dataset.screen;
                return window.screens > seen && name !== "waiting" && [name, window.screens];
            }""",
            arg=self._seen,
        )
        screen, self._seen = state.json_value()
        if self.by == "touch":
            time.sleep(0.4)  # a quicker tap in the same place is the rest of a double tap
        if screen in ENDINGS:
            self.look(screen)
        elif act := getattr(self, f"_{screen}", None):
            act()
        else:
            self.look(screen)
            self._press(self.page.locator("button.primary"))
        return screen

    def _press(self, target):
        if self.by != "keyboard":
            return (target.tap if self.by == "touch" else target.click)()
        target.and_(self.page.locator(":enabled")).wait_for()
        node = target.element_handle()
        for _ in range(60):
            self.page.keyboard.press(key := node.evaluate(NEXT_KEY))
            if key == "Enter":
                return None
        raise AssertionError(f"{target} cannot be reached by keyboard")

    def _button(self, name):
        return self.page.get_by_role("button", name=name)

    def _note(self, **given):
        if (place := self.page.inner_text("#place").split())[0] == "Trial":
            self.clicked[int(place[1])] = self.clicked.get(int(place[1]), {}) | given

    def _hear(self, voice):
        self._press(voice)
        voice.and_(self.page.locator("[data-state=heard]")).wait_for()

    def _questions(self):
        for field in self.page.locator(".field input").all():
            field.fill("34" if field.get_attribute("type") == "number" else "=Welsh, <b>English</b>")
        for choices in self.page.locator("fieldset").all():
            choices.get_by_role("radio").first.check()
        self.look("questions")
        self._press(self._button("Continue"))

    def _volume(self):
        self._press(self._button("Play the noise"))
        self.look("volume")
        self._press(self._button("Continue"))

    def _headphones(self):
        if not self.page.locator(".voice").count():
            return self._press(self._button("Start"))
        step = int(self.page.get_attribute("#progress", "value"))
        replies = [reply for url, reply in sorted(self._sounds.items()) if f"/sound/{step}/" in url]
        sounds = [soundfile.read(io.BytesIO(reply.body()))[0] for reply in replies]
        # Loudspeakers add the two channels, and headphones keep them apart.
        levels = [np.std(sound if self.headphones else sound.mean(axis=1)) for sound in sounds]
        self.look("headphones")
        return self._press(self._button(f"Sound {np.argmin(levels) + 1}"))

    def _pair(self):
        choice = self.random.choice(["same", "different"])
        self.look("pair")
        self._note(response=choice)
        if self.by == "keyboard":
            self.page.wait_for_selector(".choice:enabled")
            return self.page.keyboard.press(choice[0])
        return self._press(self._button("Same person" if choice == "same" else "Different people"))

    def _confidence(self):
        self.look("confidence")
        self._note(confidence=(point := self.random.randint(1, 5)))
        self._press(self.page.locator(".points button").nth(point - 1))

    def _lineup(self):
        voices = self.page.locator("button.voice").all()
        for voice in voices:
            if voice.get_attribute("data-state") != "heard":
                self._hear(voice)
        pick = self.random.randrange(len(voices))
        self._press(self._button(f"Rule out: Voice {1 if pick != 1 else 2}"))
        self._press(self._button(f"Choose: Voice {pick}" if pick else "The target is not here"))
        self.look("lineup")
        self._note(response=str(pick) if pick else "absent")
        self._press(self._button("Confirm"))

    def _sort(self):
        groups = []
        for circle in self.page.locator("button.voice").all():
            self._hear(circle)
            groups.append(self.random.randint(1, max(groups, default=0) + 1))
            is_new = groups[-1] not in groups[:-1]
            self._press(
                self._button("New group")
                if is_new
                else self.page.locator(".groups button").nth(groups[-1] - 1)
            )
        self.look("sort")
        self._note(groups=groups)
        self._press(self._button("Confirm"))
