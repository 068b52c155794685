"""A small study with audio, its server as a process, and simulated listeners who speak its HTTP."""

import atexit
import io
import json
import os
import re
import secrets
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from itertools import compress
from unittest import mock

import lab
import numpy as np
import soundfile
from lab import CORPUS, SPEAKERS, STUDY
from scripted import contour
from starlette.testclient import TestClient

from earwitness.runner.opening import running
from earwitness.store.folder import Store

START, SECONDS = 0.3, 0.3  # of each stimulus
A, B, C = SPEAKERS[:3]
PAIRS = [(f"{A}/1", f"{A}/2"), (f"{A}/1", f"{B}/2"), (f"{B}/1", f"{B}/3"), (f"{C}/1", f"{B}/3")]
LINEUPS = [(f"{A}/1", f"{B}/3|{A}/3|{C}/3"), (f"{C}/1", f"{A}/2|{B}/2")]
SORTED = [f"{A}/1", f"{A}/2", f"{B}/1", f"{B}/2"]


def design(earwitness, inputs, folder, lists=None, question=None):
    """Four pairs, two lineups and a sort. The pairs can have `lists`, and a `question`."""
    spans = [
        {"utterance": f"{who}/{take}", "speaker": who, "path": str(inputs / "voices" / who / f"{take}.wav")}
        | {"start": START, "end": START + SECONDS}
        for who in (A, B, C)
        for take in lab.TAKES
    ]
    earwitness("ingest", "corpus", lab.table(folder / "spans.csv", spans), *CORPUS)
    trials = [
        {"trial": f"pair{number}", "stimulus_a": a, "stimulus_b": b, "trial.list": lists and lists[number]}
        | {"question": question}
        for number, (a, b) in enumerate(PAIRS)
    ]
    trials += [{"probe": probe, "lineup": voices} for probe, voices in LINEUPS]
    trials += [{"trial": "heap", "stimulus": name} for name in SORTED]
    earwitness("ingest", "trials", lab.table(folder / "trials.csv", trials), *STUDY, *CORPUS)


def protocol_file(earwitness, text):
    path = earwitness.folder.with_name("protocol.toml")
    path.write_text(text, encoding="utf-8")
    return str(path)


def source(inputs, name):
    """The samples of a stimulus as its file has them, and their rate."""
    samples, rate = soundfile.read(inputs / "voices" / f"{name}.wav")
    return samples[round(START * rate) : round((START + SECONDS) * rate)], rate


def assert_stored_as_clicked(earwitness, inputs, listener):
    """The store has what a `Scripted` listener gave, for the very voices that their browser played."""
    names = [f"{who}/{take}" for who in (A, B, C) for take in lab.TAKES]
    contours = {name: contour(source(inputs, name)[0]) for name in names}

    def recognise(sound):
        return max(names, key=lambda name: np.corrcoef(contours[name], sound["contour"])[0, 1])

    stored = earwitness.sql(
        "SELECT r.*, t.stimulus_a AS a, t.stimulus_b AS b, t.probe AS target_voice, t.lineup AS members "
        "FROM responses AS r JOIN trials AS t USING (trial_id) ORDER BY trial_number"
    )
    orders = lab.rows(earwitness, "listener_attribute", name="order")["value"].to_list()
    assert [row["trial_number"] for row in stored] == list(listener.clicked) == list(range(1, 8))
    assert [row["answered_at"] for row in stored] == sorted(row["answered_at"] for row in stored)
    for row, (number, clicked) in zip(stored, listener.clicked.items(), strict=True):
        heard = list(map(recognise, listener.heard(number)))
        assert (row["response"], row["confidence"]) == (clicked.get("response"), clicked.get("confidence"))
        if row["task"] == "sort":
            placed = earwitness.sql(
                'SELECT list_sort(list(stimulus)) AS own FROM placements GROUP BY "group"'
            )
            groups = [sorted(compress(heard, np.equal(clicked["groups"], n))) for n in set(clicked["groups"])]
            assert sorted(each["own"] for each in placed) == sorted(groups)
        elif row["task"] == "lineup":
            assert heard == [row["target_voice"], *row["members"].split("|")]
        else:
            assert heard == ([row["b"], row["a"]] if orders == ["2"] else [row["a"], row["b"]])


@contextmanager
def in_process(earwitness, protocol=None, *, preview=False, replace=False):
    """An HTTP client of the study's site, which opens no socket. `protocol` is the text of a TOML file."""
    store = Store.open(earwitness.folder)
    with (
        store.batch("run", dry_run=preview) as batch,
        running(
            store, batch, STUDY[1], protocol and protocol_file(earwitness, protocol), replace=replace
        ) as run,
        TestClient(run.site) as client,
    ):
        yield client


@contextmanager
def stopped_early(earwitness, protocol=None):
    """Like `in_process`, but as if the server were killed before it stored any answer."""
    with mock.patch("earwitness.runner.keeper.collect"), in_process(earwitness, protocol) as client:
        yield client


def eventually(holds):
    """Wait for what the server does in the background."""
    deadline = time.monotonic() + 60
    while not (result := holds()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


class Server:
    """`earwitness run` in a process of its own, which keeps its port when it is killed and started again.

    Each is forked from one that has done the imports, and which serves one test after another.
    """

    def __init__(self, earwitness, *options, command=("run", *STUDY)):
        self._words = ["--store", str(earwitness.folder), *command, *map(str, options)]
        self._port, self._pid = "0", None

    def __enter__(self):
        self._parent = _parent()
        self.start()
        return self

    def __exit__(self, *_):
        if self._pid:
            self.stop()

    def start(self):
        print(
            json.dumps([[*self._words, "--port", self._port], dict(os.environ)]),
            file=self._parent.stdin,
            flush=True,
        )
        self._pid = int(self._parent.stdout.readline())
        found = re.search(r"http://[^/]+:(\d+)/", line := self._parent.stdout.readline())
        if not found:
            self._pid = None
            _parent.cache_clear()  # what else it has printed would confuse the next test
            raise RuntimeError(f"The server did not start: {line}")
        self.address, self._port = found[0], found[1]

    def stop(self, how=signal.SIGINT):
        """Returns the exit status."""
        os.kill(self._pid, how)
        self._pid = None
        return next(int(line.split()[1]) for line in self._parent.stdout if line.startswith("ended"))


@cache
def _parent():
    parent = subprocess.Popen(
        [sys.executable, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    atexit.register(parent.communicate)
    return parent


def _fork_servers():
    command_line = import_module("earwitness.cli.main")
    command_line.registered()
    for name in ("psycopg", "earwitness.api.server.binding", "earwitness.store.snapshot.publish"):
        import_module(name)
    import_module("earwitness.store.snapshot.catalog").relations()
    for line in sys.stdin:
        if not (child := os.fork()):
            signal.signal(signal.SIGINT, signal.default_int_handler)
            print(os.getpid(), flush=True)
            words, environment = json.loads(line)
            os.environ.clear()
            os.environ.update(environment)
            os._exit(command_line.run(words))
        print("\nended", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


class Listener:
    """Answers as the page would. `joined` is the server's reply to joining."""

    def __init__(self, client, recruit="", consents=True):
        self.client, self.recruit = client, recruit
        self.token, self.tab = secrets.token_hex(16), secrets.token_hex(16)
        self.joined = self.join(consents)

    def join(self, consents=False):
        asked = {"token": self.token, "tab": self.tab, "recruit": self.recruit, "consents": consents}
        return self.client.post("/api/join", json=asked).json()

    def send(self, *answers):
        return self.client.post(
            "/api/answers", json={"token": self.token, "tab": self.tab, "answers": answers}
        )

    def sound(self, step, place):
        return self.client.get(f"/api/sound/{step}/{place}", headers={"X-Listener": self.token})

    def answer(self, index):
        step, answer = self.joined["steps"][index], {"step": index}
        if step["kind"] == "headphones":
            return answer | {"response": "1"}
        if step["kind"] != "trial":
            return answer
        own = {
            "same_different": {"response": "same"},
            "lineup": {"response": "2"},
            "odd_one_out": {"response": "3"},
            "sort": {"groups": [1, 2] * (step["sounds"] // 2)},
        }
        return answer | own[step["task"]] | {"listens": [1] * step["sounds"], "confidence": 3, "rt_ms": 900}

    def check_headphones(self, steps, passes):
        """Answers to Woods's check: the softest sound, or else another."""
        for step in steps:
            sounds = (soundfile.read(io.BytesIO(self.sound(step, place).content))[0] for place in range(3))
            order = np.argsort([sound.std() for sound in sounds])
            yield {"step": step, "response": str(order[0 if passes else 1] + 1)}

    def go(self, until=None):
        """Answer the steps before `until`, or all of them. Returns the listener's standing."""
        return self.send(*map(self.answer, range(until or len(self.joined["steps"])))).json()


if __name__ == "__main__":
    _fork_servers()
