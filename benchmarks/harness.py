"""What the benchmarks share: timing two ways of doing one job, side by side."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Comparison:
    """Seconds for the same work, and how the two answers were found to agree."""

    work: str
    against: str
    ours: float
    theirs: float
    target: float
    agreement: str


class Unavailable(Exception):
    """This machine lacks something that the benchmark needs."""


def timed(job: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The best wall time of some runs, and the last result."""
    start = time.perf_counter()
    result = job()
    seconds = time.perf_counter() - start
    if repeats == 1:
        return seconds, result
    later, result = timed(job, repeats - 1)
    return min(seconds, later), result


def earwitness(store: Path, *arguments: object) -> str:
    """Run a whole command in its own process, as a user does, and return what it printed."""
    command = [sys.executable, "-m", "earwitness.cli", "--store", str(store), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


def demo_store(scratch: Path) -> Path:
    """Run the demo, and return its store. Its input files are in `earwitness-demo`, beside that."""
    earwitness(scratch / "demo", "demo")
    return scratch / "demo"


def provided(variable: str) -> Path:
    """The folder that EARWITNESS_TEST_DATA or EARWITNESS_TEST_ECAPA names."""
    if variable not in os.environ:
        raise Unavailable(f"{variable} is not set")
    return Path(os.environ[variable]).resolve()
