"""A small simulated lab: synthetic voices, a study with all three tasks, and ways to compare stores."""

import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
import sqlalchemy as sa
from polars.testing import assert_frame_equal

from earwitness.api import connect
from earwitness.ingest.demo import voices
from earwitness.store import schema
from earwitness.store.folder import Store

# Keys that could not occur in a file by chance.
SPEAKERS = [f"Voice{letter}zq" for letter in "ABCDEFGHIJKL"]
LISTENERS = [f"Hearer{letter}zq" for letter in "ABCD"]
TAKES = (1, 2, 3)
CORPUS, STUDY, MODEL = ("--corpus", "lab"), ("--study", "pilot"), ("--model", "made")
ANSWERS = (
    "speakers",
    "trials",
    "responses",
    "placements",
    "scores",
    "speaker_sensitivity",
    "task_performance",
    "listener_performance",
    "confidence_by_condition",
    "system_performance",
    "human_machine_correlation",
)


def table(path, rows):
    pl.DataFrame(rows, infer_schema_length=None).write_csv(path)
    return path


def write_inputs(folder, speakers=SPEAKERS, listeners=LISTENERS):
    random = np.random.default_rng(1)
    cast = [replace(voice, key=key) for voice, key in zip(voices.cast(1), speakers, strict=False)]
    voices.write_corpus(folder, cast, 1)
    for path in (folder / "voices").glob("*/*.wav"):
        if int(path.stem) not in TAKES:
            path.unlink()
    centres = {speaker: random.normal(size=4) for speaker in speakers}
    vectors = {f"{who}/{take}": centres[who] + random.normal(0, 0.5, 4) for who in speakers for take in TAKES}
    np.savez(folder / "vectors.npz", **vectors)

    pairs = [(f"{who}/1", f"{who}/{take}", who, speakers[0]) for who in speakers for take in TAKES[1:]]
    pairs += [(f"{a}/1", f"{b}/2", a, b) for a, b in combinations(speakers, 2)]
    for listener in listeners:
        rows = [
            {"trial": f"{x}-{y}-{number}", "item": f"{x} + {y}", "stimulus_a": a, "stimulus_b": b}
            | {"listener": listener, "response": random.choice(["same", "different"])}
            | {"confidence": int(random.integers(1, 6)), "rt_ms": random.uniform(300, 3000)}
            for number, (a, b, x, y) in enumerate(pairs)
        ]
        table(folder / f"{listener}_day1.csv", rows)
    lineups = [
        {"listener": listener, "probe": f"{speakers[first]}/1", "response": int(random.integers(1, 4))}
        | {"lineup": "|".join(f"{who}/3" for who in speakers[first : first + 3])}
        for listener in listeners
        for first in range(len(speakers) - 2)
    ]
    table(folder / "lineups.csv", lineups)
    # Each listener sorts another take of the first speaker, among the same others.
    sorts = [
        {"listener": listener, "trial": "heap", "stimulus": stimulus, "group": int(random.integers(1, 3))}
        for number, listener in enumerate(listeners)
        for stimulus in (
            f"{speakers[0]}/{TAKES[number % 3]}",
            *(f"{w}/{t}" for w in speakers[1:3] for t in (1, 2)),
        )
    ]
    table(folder / "sorts.csv", sorts)
    friends = [{"listener": who, "invited_by": listeners[number - 1]} for number, who in enumerate(listeners)]
    table(folder / "listeners.csv", friends)
    return folder


def load_study(earwitness, folder):
    """Batches 4 and 5 of a filled store. Returns what the second printed."""
    files = [*sorted(folder.glob("*_day1.csv")), folder / "lineups.csv"]
    earwitness("ingest", "responses", *files, *STUDY, *CORPUS, "--confidence-scale", "1:5")
    return earwitness("ingest", "responses", folder / "sorts.csv", *STUDY)


def fill(earwitness, folder):
    """1 corpus, 2 speakers, 3 embeddings, 4 pairs and lineups, 5 sorts, 6 listeners, 7 score."""
    earwitness("ingest", "corpus", folder / "voices", *CORPUS)
    earwitness("ingest", "speakers", folder / "speakers.csv", *CORPUS)
    earwitness("ingest", "embeddings", folder / "vectors.npz", *CORPUS, *MODEL)
    load_study(earwitness, folder)
    earwitness("ingest", "listeners", folder / "listeners.csv", *STUDY)
    earwitness("score", *STUDY, *MODEL)


def rows(earwitness, name, /, **equal):
    with Store.open(earwitness.folder).reading() as reader:
        return reader.read(schema.metadata.tables[name], **equal)


def last_batch(earwitness):
    return rows(earwitness, "batch")["id"].max()


def contents(earwitness):
    """Every row of users' data in the system of record, with its id and revision."""
    with Store.open(earwitness.folder).reading() as reader:
        tables = [each for each in schema.metadata.sorted_tables if each.info.get("entity")]
        records = (schema.source, schema.supply)
        return {each.name: reader.read(each).rows() for each in tables if each not in records}


def execute(earwitness, statement):
    """Change the database behind earwitness's back."""
    with Store.at(earwitness.folder).database.writing(foreign_keys=False) as connection:
        connection.execute(sa.text(statement))


def answers(earwitness):
    store = connect(earwitness.folder)
    return {name: store.view(name).drop("^.*(_id|batch)$", strict=False) for name in ANSWERS}


def assert_same_rows(found, expected):
    """Two sets of named frames agree, in any order of rows and but for rounding."""
    assert found.keys() == expected.keys()

    def ordered(frame):
        exact = [name for name, kind in frame.schema.items() if not kind.is_float()]
        return frame.sort(*exact, pl.selectors.float().round(6))

    for name in expected:
        try:
            assert_frame_equal(ordered(found[name]), ordered(expected[name]), rel_tol=1e-7, abs_tol=1e-9)
        except AssertionError as error:
            raise AssertionError(f"{name}: {error}") from None


def files_with(folder, text):
    """The files under a folder in which a text occurs, in either letter case."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert files
    return [path.name for path in files if text.lower().encode() in path.read_bytes().lower()]


def arguments_of(earwitness, batch):
    return json.loads(rows(earwitness, "batch", id=batch)["arguments"].item())


def export(path, listeners, answers_each=20):
    """A responses table for these listeners, on stimuli that need no corpus."""
    rows = [
        {"listener": who, "stimulus_a": f"a{n}", "stimulus_b": f"b{n}", "speaker_a": f"s{n % 4}"}
        | {"speaker_b": f"s{n % 3}", "response": ("same", "different")[(n + len(who)) % 5 % 2]}
        for who in listeners
        for n in range(answers_each)
    ]
    return table(path, rows)
