"""`ingest corpus` beside lhotse's scan of a folder.

Both start a process, read 20,000 WAV files of 3 s (1.9 GB, freshly written, so in the page cache), and save
what they found. lhotse runs `RecordingSet.from_dir` with a job for each core and writes its manifest. It
reads headers only. earwitness also takes each file's SHA-256, stores speakers and utterances in a new
store, and publishes. The checksums are also timed alone.
"""

import gzip
import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import duckdb
import numpy as np
import soundfile
from harness import Comparison, Unavailable, earwitness, timed

SPEAKERS, FILES_EACH, RATE = 200, 100, 16000

LHOTSE = """
import os, sys
from lhotse import RecordingSet
RecordingSet.from_dir(sys.argv[1], "*.wav", num_jobs=os.cpu_count()).to_file(sys.argv[2])
"""


def write_corpus(root: Path) -> list[Path]:
    random = np.random.default_rng(0)
    noise = random.integers(-3000, 3000, 4 * RATE, dtype=np.int16)
    files = [root / f"s{s}" / f"s{s}_{n}.wav" for s in range(SPEAKERS) for n in range(FILES_EACH)]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(file, noise[: random.integers(2 * RATE, 4 * RATE)], RATE)
    return files


def checksums(files: list[Path]) -> None:
    def some(part: list[Path]) -> None:
        for file in part:
            hashlib.sha256(file.read_bytes())

    cores = os.cpu_count() or 1
    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(some, (files[start::cores] for start in range(cores))))


def compare(scratch: Path) -> Iterator[Comparison]:
    if not find_spec("lhotse"):
        raise Unavailable("lhotse is not installed")
    root, store, manifest = scratch / "audio", scratch / "store", scratch / "recordings.jsonl.gz"
    files = write_corpus(root)
    os.sync()  # or a commit would wait for all that audio to reach the disk
    scan = [sys.executable, "-c", LHOTSE, str(root), str(manifest)]
    theirs, _ = timed(lambda: subprocess.run(scan, check=True, capture_output=True))
    ours, _ = timed(lambda: earwitness(store, "ingest", "corpus", root, "--corpus", "c"))

    with gzip.open(manifest) as lines:
        expected = {record["id"]: record["num_samples"] for record in map(json.loads, lines)}
    with duckdb.connect(store / "analytics.duckdb", read_only=True) as snapshot:
        rows = snapshot.sql("SELECT utterance, duration_s FROM utterances").fetchall()
    if {key.partition("/")[2]: round(seconds * RATE) for key, seconds in rows} != expected:
        raise AssertionError("the two scans found different files or lengths")

    against, agreement = "lhotse `RecordingSet.from_dir`", "the same files and lengths"
    hashing, _ = timed(lambda: checksums(files))
    work = f"`ingest corpus`, {len(files):,} files (of which checksums: {hashing:.2g} s)"
    yield Comparison(work, against, ours, theirs, 2, agreement)
