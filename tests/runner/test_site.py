"""What the public can learn from the site, and what it refuses."""

import io

import lab
import pytest
import soundfile
from lab import STUDY
from running import Listener, in_process
from starlette.testclient import TestClient

from earwitness.runner import limits

OBRIEN = "preset = 'obrien'"
FIRST_PAIR = 2  # after the volume and the instructions


def test_a_browser_learns_no_truth_speaker_file_or_other_listener(runnable):
    with in_process(runnable, OBRIEN) as client:
        other, replies = Listener(client), []
        client.event_hooks["response"].append(replies.append)
        listener = Listener(client)
        client.get("/api/study")
        for index, step in enumerate(listener.joined["steps"]):
            assert all(listener.sound(index, place).status_code == 200 for place in range(step["sounds"]))
            listener.send(listener.answer(index))
        received = b"".join(str(reply.headers).encode() + reply.read() for reply in replies).lower()
    for secret in (*lab.SPEAKERS, ".wav", "pair0", "heap", "truth", STUDY[1], other.joined["listener"]):
        assert secret.lower().encode() not in received
    # Trials of a task differ only in their number, and so do the replies to right and wrong answers.
    assert {*map(tuple, listener.joined["steps"])} == {("kind", "name", "task", "number", "sounds")}
    acknowledged = [reply.json() for reply in replies if reply.url.path == "/api/answers"]
    assert acknowledged[:-1] == [{"status": "active", "next": n} for n in range(1, len(acknowledged))]


def test_only_a_listeners_own_audio_can_be_fetched_and_only_while_they_take_part(runnable):
    with in_process(runnable, OBRIEN) as client:
        listener = Listener(client)
        assert soundfile.info(io.BytesIO(listener.sound(FIRST_PAIR, 1).content)).duration == pytest.approx(
            0.3
        )
        assert listener.sound(FIRST_PAIR, 2).status_code == listener.sound(99, 0).status_code == 404
        assert client.get(f"/api/sound/{FIRST_PAIR}/0").status_code == 401
        listener.go()
        assert listener.sound(FIRST_PAIR, 0).status_code == 404
        for path in ("graphql?query={studies{totalCount}}", "progress", "audio/1", "%2e%2e/site.py"):
            assert client.get(f"/{path}").status_code == 404
        assert "default-src 'self'" in client.get("/").headers["content-security-policy"]


def test_an_answer_that_the_page_would_not_send_is_refused_and_changes_nothing(runnable):
    with in_process(runnable, "[same_different]\npractice = 0") as client:
        listener = Listener(client)
        listener.go(FIRST_PAIR)
        for fault in (
            {"step": FIRST_PAIR + 1},
            {"listens": [1, 0]},
            {"listens": [1]},
            {"response": "perhaps"},
            {"confidence": 6},
            {"timed_out": True},
            {"skipped": True},
            {"rt_ms": -1},
            {"truth": "same"},
        ):
            assert listener.send(listener.answer(FIRST_PAIR) | fault).status_code == 400, fault
        assert listener.join()["next"] == FIRST_PAIR
    assert lab.rows(runnable, "response").is_empty()


def test_a_questionnaires_answers_must_fit_its_questions(runnable):
    good = {"age": "34", "sex": "other", "languages": "=Welsh", "linguistics": "no"}
    with in_process(runnable, "preset = 'gerlach'") as client:
        listener = Listener(client)
        for fault in ({"age": "7"}, {"age": "nan"}, {"sex": "?"}, {"languages": " "}, {"languages": "a\0"}):
            assert listener.send({"step": 0, "fields": good | fault}).status_code == 400, fault
        listener.send({"step": 0, "fields": good})
    assert good.items() <= dict(lab.rows(runnable, "listener_attribute")["name", "value"].rows()).items()


def test_bodies_rates_and_newcomers_have_limits(runnable, monkeypatch):
    monkeypatch.setattr(limits, "NEWCOMERS", (2, 1e-9))
    monkeypatch.setattr(limits, "BY_LISTENER", (3, 1e-9))
    monkeypatch.setattr(limits, "BY_ADDRESS", (20, 1e-9))
    with in_process(runnable) as client:
        as_json = {"content-type": "application/json"}
        assert client.post("/api/join", content=b" " * 256_001, headers=as_json).status_code == 413
        for body in (b"[" * 100_000, b'{"token": "\xff"}', b""):
            assert client.post("/api/answers", content=body, headers=as_json).status_code == 400
        assert client.post("/api/join", data={"token": "a"}).status_code == 400
        first, second, third = (Listener(client) for _ in range(3))
        assert third.joined == {"refused": "busy"}
        assert [first.send().status_code for _ in range(4)] == [200, 200, 200, 429]
        assert second.send().status_code == 200
        assert [client.get("/api/study").status_code for _ in range(8)] == [200] * 7 + [429]
        assert "steps" in Listener(TestClient(client.app, client=("192.0.2.1", 1))).joined


def test_one_subscribers_ipv6_addresses_count_as_one():
    assert limits.network("2001:db8::1") == limits.network("2001:db8::2") != limits.network("2001:db8:0:1::1")
    assert limits.network("::ffff:192.0.2.1") == "192.0.2.1" != limits.network("::ffff:192.0.2.2")


def test_a_preview_stores_nothing(runnable):
    before = lab.contents(runnable), lab.last_batch(runnable), set(runnable.folder.iterdir())
    with in_process(runnable, "[recruiting]\nid_parameter = 'PID'\nlisteners = 1", preview=True) as client:
        assert Listener(client).go()["status"] == Listener(client).go()["status"] == "finished"
    assert (lab.contents(runnable), lab.last_batch(runnable), set(runnable.folder.iterdir())) == before
