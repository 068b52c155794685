"""A small study with audio, its server as a process, and simulated listeners who speak its HTTP."""

import secrets
import signal
import subprocess
import sys
from contextlib import contextmanager

import lab
from lab import CORPUS, SPEAKERS, STUDY
from starlette.testclient import TestClient

from earwitness.runner.opening import running
from earwitness.store.folder import Store

SECONDS = 0.3  # of each stimulus
A, B, C = SPEAKERS[:3]
PAIRS = [(f"{A}/1", f"{A}/2"), (f"{A}/1", f"{B}/2"), (f"{B}/1", f"{B}/3"), (f"{C}/1", f"{B}/3")]
LINEUPS = [(f"{A}/1", f"{B}/3|{A}/3|{C}/3"), (f"{C}/1", f"{A}/2|{B}/2")]
SORTED = [f"{A}/1", f"{A}/2", f"{B}/1", f"{B}/2"]


def design(earwitness, inputs, folder, lists=None):
    """Four pairs, two lineups and a sort. `lists` gives each pair's list."""
    spans = [
        {"utterance": f"{who}/{take}", "speaker": who, "path": str(inputs / "voices" / who / f"{take}.wav")}
        | {"start": 0.3, "end": 0.3 + SECONDS}
        for who in (A, B, C)
        for take in lab.TAKES
    ]
    earwitness("ingest", "corpus", lab.table(folder / "spans.csv", spans), *CORPUS)
    trials = [
        {"trial": f"pair{number}", "stimulus_a": a, "stimulus_b": b, "trial.list": lists and lists[number]}
        for number, (a, b) in enumerate(PAIRS)
    ]
    trials += [{"probe": probe, "lineup": voices} for probe, voices in LINEUPS]
    trials += [{"trial": "heap", "stimulus": name} for name in SORTED]
    earwitness("ingest", "trials", lab.table(folder / "trials.csv", trials), *STUDY, *CORPUS)


@contextmanager
def in_process(earwitness, protocol=None, *, preview=False, replace=False):
    """An HTTP client of the study's site, which opens no socket. `protocol` is the text of a TOML file."""
    path = earwitness.folder.with_name("protocol.toml")
    path.write_text(protocol or "", encoding="utf-8")
    store = Store.open(earwitness.folder)
    with (
        store.batch("run", dry_run=preview) as batch,
        running(store, batch, STUDY[1], protocol and str(path), replace=replace) as run,
        TestClient(run.site) as client,
    ):
        yield client


class Server:
    """`earwitness run` as a process of its own. It keeps its port when it is killed and started again."""

    def __init__(self, earwitness, *options):
        self._command = [
            sys.executable,
            "-m",
            "earwitness.cli",
            "--store",
            str(earwitness.folder),
            "run",
            *STUDY,
        ]
        self._options, self._port = list(map(str, options)), "0"

    def start(self):
        command = [*self._command, *self._options, "--port", self._port]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.address = self._process.stdout.readline().split()[1].partition("?")[0]
        self._port = self.address.rstrip("/").rpartition(":")[2]
        return self

    def stop(self, how=signal.SIGINT):
        self._process.send_signal(how)
        self._process.communicate(timeout=120)
        return self._process.returncode

    __enter__ = start

    def __exit__(self, *_):
        self.stop()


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
            "sort": {"groups": [1, 2] * (step["sounds"] // 2)},
        }
        return answer | own[step["task"]] | {"listens": [1] * step["sounds"], "confidence": 3, "rt_ms": 900}

    def go(self, until=None):
        """Answer the steps before `until`, or all of them. Returns the listener's standing."""
        return self.send(*map(self.answer, range(until or len(self.joined["steps"])))).json()
