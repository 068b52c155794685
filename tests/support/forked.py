"""Runs each command in a process of its own, forked from one that has done the imports.

The test's own process cannot be forked, since Polars' and DuckDB's threads would not come along.
"""

import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

WARM = (
    "ingest.compute.embed",
    "ingest.studies.responses",
    "ingest.models.phonetic",
    "store.snapshot.publish",
    "store.upkeep.undo",
)
LONGEST_SECONDS = 300


@dataclass
class Ended:
    """`status` is negative after a signal. The times are seconds before the publishing began, and in all."""

    status: int
    output: str
    until_publishing: float | None
    seconds: float


class Forked:
    """To be used in a `with`, by one thread."""

    def __init__(self, folder):
        self.folder = folder

    def __enter__(self):
        self._parent = subprocess.Popen(
            [sys.executable, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        return self

    def __exit__(self, *_):
        self._parent.communicate()

    def __call__(
        self, *words, stop_after=None, once_publishing=False, stop_with=signal.SIGKILL, largest_file=None
    ):
        """`stop_after` is in seconds from the start or, with `once_publishing`, from when that begins."""
        words = ["--store", str(self.folder), *map(str, words)]
        request = [words, stop_after, once_publishing, stop_with, largest_file]
        print(json.dumps(request), file=self._parent.stdin, flush=True)
        return Ended(*json.loads(self._parent.stdout.readline()))


def _command(words, output, largest_file):
    from earwitness.cli.main import run

    status = 70
    try:
        os.setsid()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output.fileno(), stream.fileno())
        if largest_file:
            resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
        status = run(words)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        sys.stdout.flush()
        os._exit(status)


def _supervise(words, stop_after, once_publishing, stop_with, largest_file):
    with tempfile.TemporaryFile("w+") as output:
        if not (child := os.fork()):
            _command(words, output, largest_file)
        start, publishing, work = time.monotonic(), None, Path(words[1]) / "publishing"
        while not (ended := os.waitpid(child, os.WNOHANG))[0]:
            time.sleep(0.003)
            elapsed = time.monotonic() - start
            if publishing is None and work.exists():
                publishing = elapsed
            origin = publishing if once_publishing else 0
            if elapsed > LONGEST_SECONDS:
                os.kill(child, signal.SIGKILL)
            elif stop_after is not None and origin is not None and elapsed > origin + stop_after:
                os.kill(child, stop_with)
                stop_after = None
        output.seek(0)
        return os.waitstatus_to_exitcode(ended[1]), output.read(), publishing, time.monotonic() - start


if __name__ == "__main__":
    import_module("earwitness.cli.main").registered()
    for name in WARM:
        import_module(f"earwitness.{name}")
    import_module("psycopg")
    import_module("earwitness.store.snapshot.catalog").relations()
    for line in sys.stdin:
        print(json.dumps(_supervise(*json.loads(line))), flush=True)
