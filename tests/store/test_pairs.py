"""`score` finds a study's pairs in Python, and the views find them in SQL."""

import tempfile
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
from commands import Commands
from hypothesis import example, given, settings
from hypothesis import strategies as st

from earwitness.store import schema
from earwitness.store.folder import Store
from earwitness.store.pairs import needed_pairs


def voices(least, most):
    return st.lists(st.sampled_from("abcdef"), min_size=least, max_size=most, unique=True)


def trials(voices_of_each):
    return st.lists(voices_of_each, min_size=1, max_size=4, unique_by=tuple)


@pytest.mark.lengthy
@settings(max_examples=3)
@given(pairs=trials(voices(2, 2)), lineups=trials(voices(3, 4)), sorts=trials(voices(2, 4)))
@example(pairs=["ab", "ba"], lineups=["bac", "cbd"], sorts=["abc", "dcb"])
def test_python_and_sql_need_the_same_pairs(pairs, lineups, sorts):
    tables = {
        "pairs": [{"stimulus_a": a, "stimulus_b": b} for a, b in pairs],
        "lineups": [{"probe": probe, "lineup": "|".join(rest)} for probe, *rest in lineups],
        "sorts": [{"trial": f"t{n}", "stimulus": voice} for n, sort in enumerate(sorts) for voice in sort],
        "scores": [{"stimulus_a": pairs[0][0], "stimulus_b": pairs[0][1], "score": 1}],
    }
    with tempfile.TemporaryDirectory() as folder:
        earwitness = Commands(Path(folder, "store"))
        for name, rows in tables.items():
            pl.DataFrame(rows).write_csv(file := Path(folder, f"{name}.csv"))
            command = ("scores", "--system", "y") if name == "scores" else ("trials",)
            earwitness("ingest", *command, file, "--study", "s")
        with Store.open(earwitness.folder).reading() as reader:
            keys = dict(reader.read(schema.utterance, ["id", "key"]).iter_rows())
            needed = needed_pairs(reader, reader.named(schema.study, "s")["id"])
        in_sql = earwitness.sql("SELECT stimulus_a, stimulus_b FROM trial_scores")
    in_python = Counter(frozenset((keys[a], keys[b])) for a, b in needed.iter_rows())
    assert in_python == Counter(frozenset(row.values()) for row in in_sql)
