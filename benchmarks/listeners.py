"""How soon `earwitness run` acknowledges simulated listeners, and how soon their answers are in the views.

    python benchmarks/listeners.py

First one listener answers on a quiet store. Then 200 answer at once, each every 2 to 4 s and fetching two
3 s voices for each answer, for as long as another command takes to ingest 2 million responses.
"""

import json
import random
import secrets
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
import soundfile
from harness import earwitness, timed
from responses import simulate

from earwitness.api import connect

LISTENERS, VOICES, QUIET_ANSWERS = 200, 15, 5
LONGEST_SECONDS = 60
PROTOCOL = "volume = false\nsame_different = { practice = 0, block_size = 0 }"


class Listener:
    def __init__(self, port: int) -> None:
        self._port, self._step = port, 1
        self._secrets = {"token": secrets.token_hex(16), "tab": secrets.token_hex(16)}
        self._ask("join", {"consents": True})
        self._ask("answers", {"answers": [{"step": 0}]})

    def answer(self) -> float:
        """Take one trial, and return the seconds until its answer was acknowledged."""
        for place in range(2):
            self._ask(f"sound/{self._step}/{place}")
        given = {"step": self._step, "response": "same", "confidence": 3, "listens": [1, 1]}
        self._step += 1
        return timed(lambda: self._ask("answers", {"answers": [given]}))[0]

    def keep_answering(self, over: threading.Event) -> list[float]:
        seconds = []
        over.wait(random.uniform(0, 3))
        while not over.is_set():
            seconds.append(self.answer())
            over.wait(random.uniform(2, 4))
        return seconds

    def _ask(self, path: str, body: dict[str, Any] | None = None) -> None:
        headers = {"Content-Type": "application/json", "X-Listener": self._secrets["token"]}
        with closing(HTTPConnection("127.0.0.1", self._port, timeout=LONGEST_SECONDS)) as connection:
            sent = body and json.dumps(body | self._secrets).encode()
            connection.request("POST" if body else "GET", f"/api/{path}", sent, headers)
            reply = connection.getresponse()
            if reply.read() and reply.status != 200:
                raise RuntimeError(f"{path} was refused with {reply.status}")


def design(scratch: Path, store: Path) -> None:
    """Every pair of some noises, which stand in for voices."""
    for number, noise in enumerate(np.random.default_rng(0).normal(0, 0.05, (VOICES, 48_000))):
        (scratch / "voices" / f"s{number}").mkdir(parents=True)
        soundfile.write(scratch / "voices" / f"s{number}" / "a.wav", noise, 16_000)
    pairs = list(combinations((f"s{number}/a" for number in range(VOICES)), 2))
    pl.DataFrame(pairs, ["stimulus_a", "stimulus_b"], orient="row").write_csv(scratch / "trials.csv")
    (scratch / "protocol.toml").write_text(PROTOCOL)
    earwitness(store, "ingest", "corpus", scratch / "voices", "--corpus", "noises")
    earwitness(store, "ingest", "trials", scratch / "trials.csv", "--study", "web", "--corpus", "noises")


def in_views(store: Path) -> int:
    return connect(store).sql("SELECT count(*) FROM responses WHERE study = 'web'").item()


def seconds_to_the_views(store: Path, listener: Listener) -> float:
    """Each answer follows the last one's publishing, and so has the longest wait for the next."""
    before, start = in_views(store), time.perf_counter()
    listener.answer()
    while in_views(store) == before and time.perf_counter() < start + LONGEST_SECONDS:
        time.sleep(0.1)
    return time.perf_counter() - start


def measure(scratch: Path, store: Path, port: int) -> int:
    """Print the figures, and return the number of answers that were acknowledged."""
    alone = Listener(port)
    slowest = max(seconds_to_the_views(store, alone) for _ in range(QUIET_ANSWERS))
    print(f"Quiet store: in the views within {slowest:.1f} s, the slowest of {QUIET_ANSWERS} (target 10 s)")

    table, _ = simulate(scratch)
    earwitness(store, "ingest", "corpus", scratch / "corpus.csv", "--corpus", "large")
    options = ("--study", "large", "--corpus", "large", "--confidence-scale", "1:5")
    listeners, over = [Listener(port) for _ in range(LISTENERS)], threading.Event()
    limit = threading.Timer(LONGEST_SECONDS, over.set)
    with ThreadPoolExecutor(LISTENERS) as pool:
        limit.start()
        answering = [pool.submit(listener.keep_answering, over) for listener in listeners]
        try:
            ingest, _ = timed(lambda: earwitness(store, "ingest", "responses", table, *options))
        finally:
            over.set()
            limit.cancel()
    ms = 1000 * np.concatenate([each.result() for each in answering])
    print(
        f"{LISTENERS} listeners during an ingest of {ingest:.0f} s: {len(ms):,} answers acknowledged in "
        f"{np.median(ms):.0f} ms at the median, {np.percentile(ms, 99):.0f} ms at the 99th percentile "
        f"(target 100 ms) and {ms.max():.0f} ms at most"
    )
    return QUIET_ANSWERS + len(ms)


def main(scratch: Path) -> None:
    store = scratch / "store"
    design(scratch, store)
    command = [sys.executable, "-m", "earwitness.cli", "--store", store, "run", "--study", "web"]
    options = ["--protocol", scratch / "protocol.toml", "--port", "0"]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            given = measure(scratch, store, int(server.stdout.readline().rpartition(":")[2].strip("/\n")))
        finally:
            server.send_signal(signal.SIGINT)
    if (stored := in_views(store)) != given:
        sys.exit(f"{given:,} answers were acknowledged, but the views have {stored:,}.")
    print(f"The views have all {given:,} answers, once each.")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
