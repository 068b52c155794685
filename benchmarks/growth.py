"""Time and peak memory of each command, GraphQL root field and view, on simulated stores of several sizes.

    python benchmarks/growth.py 0.1 1       a tenth of VoxCeleb2's size, then all of it
    python benchmarks/growth.py demo        the questions alone, on the demo's store

At size 1 there are 7,000 speakers, 1 million utterances with 192-dimensional vectors, 5 million scores
(2.4 million trials by two systems, and 200,000 on listeners' trials) and 2 million responses. Each
speaker's utterances are spans of one short buzz. `measure` and `embed` take 100 of them, and so show what a
large store adds to them. Their own speed has its own benchmarks.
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

RATE = 16_000
LONGEST_QUERY = 30  # seconds, which is the server's default limit

COMMANDS = """
ingest corpus corpus.csv --corpus c
ingest speakers speakers.csv --corpus c
ingest embeddings vectors.npz --corpus c --model m
ingest measurements measurements.csv --corpus c
ingest corpus few.csv --corpus few
measure --corpus few
embed --corpus few --model phonetic
ingest trials trials.csv --study machines --corpus c
ingest scores scores.csv --study machines --system imported
score --study machines --model m
ingest responses responses.csv --study people --corpus c --confidence-scale 1:5
ingest listeners listeners.csv --study people
score --study people --model m
train plda --corpus c --model m --name plda
train cohort --corpus c --model m --name cohort
score --study people --model m --backend plda --system plda
exclude p1 --study people --reason simulated
ingest responses more.csv --study people
undo 18 --yes
train listeners --study people --name ears --model m --measurement pitch
calibrate --study people --from m --from plda
twins --corpus c --model m --where split=test
design lineup --corpus c --study lineups --model m
design odd-one-out --corpus c --study triplets
power --study lineups --difference 0.1
export experiment --study lineups --out experiment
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
forget --listener p2 --study people --yes
"""

# The arguments without which a root field would only refuse.
FURTHER = {
    "power": ["difference: 0.1"],
    "likenessCorrelation": ['subset: ["listener.group=0"]', 'otherSubset: ["listener.group=1"]'],
}


def simulate(folder: Path, size: float) -> None:
    import numpy as np
    import polars as pl
    import soundfile

    random = np.random.default_rng(0)
    speakers, utterances = int(7_000 * size), int(1_000_000 * size)
    names = pl.Series([f"id{index:05}" for index in range(speakers)])
    owner = np.arange(utterances) % speakers
    keys = names.gather(owner) + "/" + pl.Series(np.arange(utterances)).cast(pl.String)
    split = pl.Series(["test", "train"]).gather((owner % 20 > 0).astype(int))
    pitch, start = random.uniform(90, 250, speakers), np.arange(utterances) // speakers / 200
    seconds = np.arange(3 * RATE) / RATE
    for name, hertz in zip(names, pitch, strict=True):
        soundfile.write(folder / f"{name}.wav", (seconds * hertz % 1 - 0.5) * np.sin(6 * seconds) ** 2, RATE)
    corpus = pl.DataFrame({"utterance": keys, "speaker": names.gather(owner), "split": split, "start": start})
    corpus = corpus.with_columns(path=pl.col("speaker") + ".wav", end=start + 2)
    corpus.write_csv(folder / "corpus.csv")
    corpus.head(100).write_csv(folder / "few.csv")
    measured = pl.DataFrame({"utterance": keys, "pitch": random.normal(pitch[owner], 5)})
    measured.write_csv(folder / "measurements.csv")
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
        frame = frame.with_columns(gap=np.abs(pitch[owner[a]] - pitch[owner[b]]))
        return frame.filter(a != b).unique(maintain_order=True)

    trials = pairs(int(2_400_000 * size))
    trials.drop("same", "gap").write_csv(folder / "trials.csv")
    scores = trials.with_columns(score=3 * pl.col("same") + pl.Series(random.normal(size=trials.height)))
    scores.drop("same", "gap").write_csv(folder / "scores.csv")

    heard, rows = pairs(int(100_000 * size)), int(2_000_000 * size) + 1_000
    answers = heard[random.integers(heard.height, size=rows)].select(
        "stimulus_a",
        "stimulus_b",
        listener="p" + pl.Series(np.arange(rows) // 1_000).cast(pl.String),
        response=pl.when(
            pl.Series(random.random(rows)) < 0.5 * pl.col("same") + 0.3 * (-pl.col("gap") / 80).exp()
        )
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
        given = [*(f"{own}: {values[own]}" for own in wanted), *FURTHER.get(name, ())]
        arguments = f"({', '.join(given)})" if given else ""
        yield f"`{name}`", apart(store, "graphql", f"{{ {name}{arguments} {selection(field.type, 1)} }}")


def whole_views(store: Path, study: str) -> Iterator[tuple[str, str]]:
    """All of a study's rows in each view, by its Python method and by plain SQL."""
    from earwitness.store.snapshot.catalog import views

    for name, view in views().items():
        if "study" in view.keys:
            plain = apart(store, "sql", f"FROM {name} WHERE study = '{study}'")
            yield f"`{name}`", f"Python {apart(store, name, study)}; SQL {plain}"


def apart(store: Path, method: str, argument: str) -> str:
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            return pool.apply_async(ask, (store, method, argument)).get(LONGEST_QUERY)
        except multiprocessing.TimeoutError:
            return f"over {LONGEST_QUERY} s"


def ask(store: Path, method: str, argument: str) -> str:
    from earwitness.api import connect

    answers = connect(store)
    seconds, response = timed(lambda: getattr(answers, method)(argument))
    errors = response.get("errors") if method == "graphql" else None
    refusal = f" (refused: {errors[0]['message'][:90]})" if errors else ""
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
    values = dict(zip(arguments, names, strict=True), formula="accuracy ~ condition + (1 | listener)")
    yield from root_fields(folder / "store", {own: f'"{value}"' for own, value in values.items()})
    if size != "1":  # There they would take several minutes, to repeat the root fields' queries.
        yield from whole_views(folder / "store", values["study"])


if __name__ == "__main__":
    if sys.argv[1:2] == ["--simulate"]:
        simulate(Path(sys.argv[2]), float(sys.argv[3]))
    else:
        for size in sys.argv[1:] or ["demo", "0.1", "1"]:
            print(f"\n| Size {size} | Cost |\n|---|---|")
            with TemporaryDirectory() as scratch:
                for row in measure(size, Path(scratch)):
                    print(f"| {' | '.join(row)} |", flush=True)
