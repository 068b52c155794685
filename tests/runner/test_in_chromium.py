"""Scripted listeners take the study in a real browser, from `earwitness run` in a process of its own."""

import lab
import pytest
from browser_fixtures import WIDTHS
from running import Server, assert_stored_as_clicked, design, eventually, protocol_file
from scripted import Scripted

pytestmark = pytest.mark.slow

PAIRS_ONLY = (
    "volume = false\ntasks = ['same_different']\n[same_different]\npractice = 0\nconfidence = false\n"
)
SLOW_SOUNDS = """
    const send = fetch;
    const wait = (path) => new Promise((resolve) => setTimeout(resolve, path.includes("sound") ? 60 : 0));
    window.fetch = (path, options) => wait(path).then(() => send(path, options));
"""


def serving(earwitness, text):
    return Server(earwitness, "--protocol", protocol_file(earwitness, text))


def test_obriens_procedure_by_touch_on_a_phone(runnable, lab_inputs, chromium):
    phone = {"viewport": {"width": WIDTHS["phone"], "height": 800}, "has_touch": True, "is_mobile": True}
    with Server(runnable, "--protocol", "obrien") as server, chromium.new_context(**phone) as context:
        page = context.new_page()
        page.set_default_timeout(60_000)

        def look(screen):
            assert page.evaluate("document.documentElement.scrollWidth") == WIDTHS["phone"], screen

        listener = Scripted(page, 1, by="touch", look=look)
        listener.open(server.address)
        assert listener.take_part() == "finished"
        assert server.stop() == 0
        assert_stored_as_clicked(runnable, lab_inputs, listener)
        first, second = listener.heard(1)
    assert second["when"] - first["when"] - first["seconds"] == pytest.approx(0.5, abs=1e-4)


def test_gerlachs_procedure_from_a_recruiters_link_to_the_code(runnable, lab_inputs, page):
    recruiting = (
        "id_parameter = 'PID'\nfinished_code = 'C0DE'\nreturn_address = 'https://example.org/?cc={code}'"
    )
    with serving(runnable, f"preset = 'gerlach'\n[recruiting]\n{recruiting}") as server:
        listener = Scripted(page, 2)
        listener.open(f"{server.address}?PID=5f3a&STUDY_ID=1")
        assert listener.take_part() == "finished"
    assert_stored_as_clicked(runnable, lab_inputs, listener)
    assert page.get_by_role("link").get_attribute("href") == "https://example.org/?cc=C0DE"
    (scored,) = runnable.sql("SELECT count_if(correct) AS n, min(listener) AS name FROM responses")
    assert f"right in {scored['n']} of 6" in page.inner_text("main")
    assert scored["name"] in page.inner_text("main")
    attributes = dict(lab.rows(runnable, "listener_attribute")["name", "value"].rows())
    given = {"age": "34", "languages": "=Welsh, <b>English</b>", "recognised": "yes", "headphone_score": "6"}
    assert given.items() <= attributes.items()


def test_a_listener_on_loudspeakers_is_screened_out_without_having_fetched_a_voice(runnable, page):
    text = "volume = false\nrecruiting.screened_out_code = 'OUT'\n[headphones]\ntest = 'woods'\n"
    with serving(runnable, text + "on_failure = 'stop'") as server:
        asked = []
        page.on("request", lambda request: asked.append(request.url.partition("/api/sound/")[2]))
        listener = Scripted(page, headphones=False)
        listener.open(server.address)
        assert listener.take_part() == "screened_out"
    assert page.inner_text(".code strong") == "OUT"
    assert set(filter(None, asked)) == {f"{step}/{place}" for step in range(1, 7) for place in range(3)}


def test_every_task_by_keyboard_alone_with_no_answer_before_the_voices(runnable, lab_inputs, page):
    # Notes any moment at which an answer can be given while a voice is unheard.
    page.add_init_script("""
        window.early = [];
        const answers = ":is(.choice, [aria-label^=Choose], [data-screen=sort] .primary):enabled";
        new MutationObserver(() => {
            const unheard = document.querySelector("[data-state=waiting]");
            if (unheard) early.push(...document.querySelectorAll(answers));
        }).observe(document, { subtree: true, attributes: true });
    """)
    with Server(runnable) as server:
        listener = Scripted(page, 3, by="keyboard")
        listener.open(server.address)
        assert listener.take_part() == "finished"
    assert_stored_as_clicked(runnable, lab_inputs, listener)
    assert page.evaluate("early.length") == 0


def test_a_protocols_texts_are_shown_as_text_and_declining_keeps_nothing(runnable, page):
    text = "language = 'fr'\ntitle = '<i>Voix</i>'\n[texts]\ndecline = 'Non'\ndeclined = 'Merci <b>bien</b>'"
    with serving(runnable, text) as server:
        page.goto(server.address)
        page.get_by_role("button", name="Non").click()
        page.get_by_text("Merci <b>bien</b>").wait_for()
    assert (page.inner_text("h1"), page.get_attribute("html", "lang")) == ("<i>Voix</i>", "fr")
    assert page.evaluate("localStorage.length") == lab.rows(runnable, "listener").height == 0


def test_a_timeout_is_stored_and_the_next_trial_waits_for_the_listener(runnable, page):
    with serving(runnable, PAIRS_ONLY + "replay = false\ntime_limit = 0.2") as server:
        listener = Scripted(page)
        listener.open(server.address)
        assert listener.take_screen() == "consent"
        for rule in ("cannot be played again", "you have 0.2 seconds"):
            page.get_by_text(rule).wait_for()
        assert listener.take_screen() == "instructions"
        page.wait_for_selector("[data-screen=too_slow]")
        eventually(lambda: lab.rows(runnable, "response").height)
    (late,) = runnable.sql("SELECT response, reason, listens_a FROM responses")
    assert late == {"response": None, "reason": "timeout", "listens_a": 1}


def test_a_reload_gives_no_replay_and_keeps_a_sorts_groups_and_a_second_tab_takes_over(runnable, page):
    text = PAIRS_ONLY.replace("'same_different'", "'sort', 'same_different'") + "replay = false"
    with serving(runnable, text) as server:
        listener = Scripted(page)
        listener.open(server.address)
        assert [listener.take_screen() for _ in range(2)] == ["consent", "instructions"]
        page.get_by_role("button", name="Recording 2").click()
        page.get_by_role("button", name="New group").click()
        listener.open(server.address)
        assert listener.take_screen() == "resume"
        page.get_by_role("button", name="Recording 2, Group A, Heard").wait_for()
        for number in (1, 3, 4):
            page.get_by_role("button", name=f"Recording {number}").click()
            page.get_by_role("button", name="New group").click()
        page.get_by_role("button", name="Confirm").click()
        page.get_by_role("button", name="Start").click()
        page.wait_for_selector(".choice:enabled")

        second = Scripted(page.context.new_page())
        second.open(server.address)
        page.locator("[data-screen=other_tab]").get_by_role("button", name="Reload").wait_for()
        assert second.take_part() == "finished"
        assert (second.heard(2), len(second.heard(3))) == ([], 2)
    page.faults.clear()  # the first tab may have been refused
    interruptions = lab.rows(runnable, "response_attribute").sort("response_id")["value"]
    assert sorted(interruptions) == ["0", "0", "0", "1", "1"]
    assert runnable.sql("SELECT count(*) AS n, count(rt_ms) AS timed FROM responses") == [
        {"n": 5, "timed": 3}
    ]


def test_likeness_is_rated_on_a_slider(earwitness, lab_inputs, tmp_path, page):
    design(earwitness, lab_inputs, tmp_path, question="likeness")
    with serving(earwitness, PAIRS_ONLY + "rating_scale = [0, 100]") as server:
        listener = Scripted(page)
        listener.open(server.address)
        assert [listener.take_screen() for _ in range(2)] == ["consent", "instructions"]
        page.get_by_role("slider", name="How alike").fill("73")
        page.get_by_role("button", name="Confirm").click()
        page.get_by_text("Trial 2 of 4").wait_for()
        eventually(lambda: lab.rows(earwitness, "response").height)
    assert earwitness.sql("SELECT response, rating FROM responses") == [{"response": None, "rating": 73}]


def test_a_preview_can_skip_from_task_to_task(runnable, page):
    with Server(runnable, "--preview", "--protocol", "gerlach") as server:
        # Slow sounds leave some still to be fetched at each skip.
        page.add_init_script(SLOW_SOUNDS)
        sounds = []
        page.on("response", lambda reply: "/sound/" in reply.url and sounds.append(reply))
        page.goto(server.address)
        page.get_by_role("button", name="I agree").click()
        for instructions in ("You will hear two voices", "Play the target voice", "Each circle"):
            page.get_by_role("button", name="Skip").click()
            page.locator("[data-screen=resume] .primary").click()
            page.get_by_text(instructions).wait_for()
        page.get_by_role("button", name="Skip").click()
        page.wait_for_selector("[data-screen=finished]")
        page.goto("about:blank")
    assert sounds and all(reply.ok for reply in sounds)
    assert lab.rows(runnable, "listener").is_empty()
