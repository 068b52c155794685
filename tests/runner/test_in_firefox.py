from types import SimpleNamespace

import pytest
from marionette import firefox
from running import Server, assert_stored_as_clicked, protocol_file
from scripted import HURRY, WATCH

PROTOCOL = "same_different.practice = 0\nlineup = { practice = 0, confidence = false }"


@pytest.mark.slow
def test_one_pass_of_each_task(runnable, lab_inputs, tmp_path_factory):
    with (
        firefox(tmp_path_factory.mktemp("fox") / "own") as send,
        Server(runnable, "--protocol", protocol_file(runnable, PROTOCOL)) as server,
    ):

        def find(screen, selector):
            found = send(
                "FindElement", using="css selector", value=f"[data-screen={screen}]:not([inert]) {selector}"
            )
            return next(iter(found.values()))

        def click(screen, selector=".primary"):
            send("ElementClick", id=find(screen, f"{selector}:enabled"))

        def hear(screen, voice):
            click(screen, voice)
            find(screen, f"{voice}[data-state=heard]")

        send("Navigate", url=server.address)
        send("ExecuteScript", script=HURRY + WATCH)
        click("consent")
        click("volume", "button:not(.primary)")
        click("volume")
        click("instructions")
        clicked = {}
        for number, response in enumerate(("same", "different", "different", "same"), 1):
            click("pair", ".choice:first-child" if response == "same" else ".choice:last-child")
            click("confidence", f".points :nth-child({number})")
            clicked[number] = {"response": response, "confidence": number}
        click("instructions")
        for number, pick in ((5, 1), (6, 2)):
            find("lineup", "h1")
            for place in range(
                send("ExecuteScript", script="return document.querySelectorAll('.voice').length")
            ):
                hear("lineup", f".voice[aria-keyshortcuts='{place}']")
            click("lineup", f"[aria-label='Choose: Voice {pick}']")
            click("lineup")
            clicked[number] = {"response": str(pick)}
        click("instructions")
        for place in range(1, 5):
            hear("sort", f".circles > :nth-child({place})")
            click("sort", ".groups > :last-child" if place < 3 else ".groups > :first-child")
        click("sort")
        clicked[7] = {"groups": [1, 2, 1, 1]}
        find("finished", "h1")
        started = send("ExecuteScript", script="return window.started")

    def heard(number):
        return [each for each in started if each["place"].startswith(f"Trial {number} ")]

    assert_stored_as_clicked(runnable, lab_inputs, SimpleNamespace(clicked=clicked, heard=heard))
