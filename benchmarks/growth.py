"""Time and peak memory of each command and each GraphQL root field, on simulated stores of several sizes.

    python benchmarks/growth.py 0.1 1       a tenth of VoxCeleb2's size, then all of it
    python benchmarks/growth.py demo        the questions alone, on the demo's store

At size 1 there are 7,000 speakers, 1 million utterances with 192-dimensional vectors, 5 million scores
(2.4 million trials by two systems, and 200,000 on listeners' trials) and 2 million responses. Nothing
has audio, so `embed`, `measure`, `train xvector` and `export experiment` are left to their own benchmarks.
"""

import multiprocessing
import os
import resource
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import earwitness, timed

LONGEST_QUERY = 30  # seconds, which is the server's default limit

COMMANDS = """
ingest corpus corpus.csv --corpus c
ingest speakers speakers.csv --corpus c
ingest embeddings vectors.npz --corpus c --model m
ingest trials trials.csv --study machines --corpus c
ingest scores scores.csv --study machines --system imported
score --study machines --model m
ingest responses responses.csv --study people --corpus c --confidence-scale 1:5
ingest listeners listeners.csv --study people
score --study people --model m
train plda --corpus c --model m --name plda
train cohort --corpus c --model m --name cohort
score --study people --model m --backend plda --system plda
ingest responses more.csv --study people
exclude p1 --study people --reason simulated
twins --corpus c --model m --where split=test
design lineup --corpus c --study lineups --model m
--help
status
sql "FROM speaker_sensitivity" --csv
query {speakerSensitivity{nodes{dPrime}}}
report --study people --out report.html
export table responses --study people --out responses.parquet
export embeddings --corpus c --model m --out exported.npz
export kaldi --study machines --system m --out kaldi
verify
backup backup
undo 13 --yes
forget --listener p2 --study people --yes
"""


def simulate(folder: Path, size: float) -> None:
    import numpy as np
    import polars as pl

    random = np.random.default_rng(0)
    speakers, utterances = int(7_000 * size), int(1_000_000 * size)
    names = pl.Series([f"id{index:05}" for index in range(speakers)])
    owner = np.arange(utterances) % speakers
    keys = names.gather(owner) + "/" + pl.Series(np.arange(utterances)).cast(pl.String)
    split = pl.Series(["test", "train"]).gather((owner % 20 > 0).astype(int))
    pl.DataFrame({"utterance": keys, "speaker": names.gather(owner), "split": split}).write_csv(
        folder / "corpus.csv"
    )
    pl.DataFrame({"speaker": names, "sex": ["f", "m"] * (speakers // 2)}).write_csv(folder / "speakers.csv")
    vectors = random.standard_normal((utterances, 192), dtype=np.float32) * 1.5
    vectors += random.standard_normal((speakers, 192), dtype=np.float32)[owner]
    np.savez(folder / "vectors.npz", keys=keys.to_numpy().astype(str), vectors=vectors)

    def pairs(count: int) -> pl.DataFrame:
        a, b = random.integers(utterances, size=(2, count))
        b[::2] = a[::2] % speakers + speakers * random.integers(utterances // speakers, size=len(a[::2]))
        frame = pl.DataFrame(
            {"stimulus_a": keys.gather(a), "stimulus_b": keys.gather(b), "same": owner[a] == owner[b]}
        )
        return frame.filter(a != b).unique(maintain_order=True)

    trials = pairs(int(2_400_000 * size))
    trials.drop("same").write_csv(folder / "trials.csv")
    scores = trials.with_columns(score=3 * pl.col("same") + pl.Series(random.normal(size=trials.height)))
    scores.drop("same").write_csv(folder / "scores.csv")

    heard, rows = pairs(int(100_000 * size)), int(2_000_000 * size) + 1_000
    answers = heard[random.integers(heard.height, size=rows)].select(
        "stimulus_a",
        "stimulus_b",
        listener="p" + pl.Series(np.arange(rows) // 1_000).cast(pl.String),
        response=pl.when(pl.col("same") ^ pl.Series(random.random(rows) < 0.2))
        .then(pl.lit("same"))
        .otherwise(pl.lit("different")),
        confidence=random.integers(1, 6, size=rows),
        rt_ms=random.integers(400, 6_000, size=rows),
    )
    answers.head(-1_000).write_csv(folder / "responses.csv")
    answers.tail(1_000).write_csv(folder / "more.csv")
    listeners = answers.head(-1_000).select(pl.col("listener").unique(maintain_order=True))
    listeners.with_columns(group=pl.int_range(pl.len()) % 2).write_csv(folder / "listeners.csv")


def commands(folder: Path) -> Iterator[tuple[str, str]]:
    for line in COMMANDS.strip().splitlines():
        start = time.perf_counter()
        command = [sys.executable, "-m", "earwitness.cli", "--store", "store", *shlex.split(line)]
        with (folder / "log").open("w") as log:
            child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=log)
            _, status, usage = os.wait4(child.pid, 0)
        cost = f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 2**20:.1f} GB"
        yield f"`{line}`", f"FAILED: {(folder / 'log').read_text()[-300:]!r}" if status else cost


def root_fields(store: Path, values: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Each field with its required arguments and all its plain columns, in a process of its own."""
    from graphql import build_schema, get_named_type, is_leaf_type, is_required_argument

    from earwitness.api.graphql.schema import schema

    def selection(kind: object, depth: int) -> str:
        parts = []
        for name, field in get_named_type(kind).fields.items():
            if is_leaf_type(get_named_type(field.type)):
                parts.append(name)
            elif depth and not any(map(is_required_argument, field.args.values())):
                parts.append(f"{name} {selection(field.type, depth - 1)}")
        return f"{{ {' '.join(parts)} }}"

    for name, field in build_schema(schema().as_str()).query_type.fields.items():
        wanted = [
            own for own, argument in field.args.items() if own == "study" or is_required_argument(argument)
        ]
        arguments = f"({', '.join(f'{own}: {values[own]}' for own in wanted)})" if wanted else ""
        query = f"{{ {name}{arguments} {selection(field.type, 1)} }}"
        with multiprocessing.get_context("fork").Pool(1) as pool:
            try:
                yield f"`{name}`", pool.apply_async(ask, (store, query)).get(LONGEST_QUERY)
            except multiprocessing.TimeoutError:
                yield f"`{name}`", f"over {LONGEST_QUERY} s"


def ask(store: Path, query: str) -> str:
    from earwitness.api import connect

    answers = connect(store)
    seconds, response = timed(lambda: answers.graphql(query))
    refusal = f" (refused: {response['errors'][0]['message'][:90]})" if "errors" in response else ""
    return f"{seconds:.2f} s, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB{refusal}"


def measure(size: str, folder: Path) -> Iterator[tuple[str, str]]:
    if size == "demo":
        earwitness(folder / "store", "demo")
        names = ("demo", "demo", "phonetic", "f01", "f01/1", "phonetic", "phonetic")
    else:
        # In a process of its own, since a command's peak memory starts from that of its parent.
        subprocess.run([sys.executable, __file__, "--simulate", folder, size], check=True)
        yield from commands(folder)
        names = ("people", "c", "m", "id00000", "id00000/0", "m", "plda")
    arguments = ("study", "corpus", "model", "speaker", "utterance", "first", "second")
    yield from root_fields(
        folder / "store", {own: f'"{name}"' for own, name in zip(arguments, names, strict=True)}
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--simulate"]:
        simulate(Path(sys.argv[2]), float(sys.argv[3]))
    else:
        for size in sys.argv[1:] or ["demo", "0.1", "1"]:
            print(f"\n| Size {size} | Cost |\n|---|---|")
            with TemporaryDirectory() as scratch:
                for row in measure(size, Path(scratch)):
                    print(f"| {' | '.join(row)} |", flush=True)
