"""The simulated studies in r_reference/, and R's answers for them."""

import json
from pathlib import Path

import polars as pl

FOLDER = Path(__file__).parents[1] / "r_reference"


def table(name):
    return pl.read_csv(FOLDER / f"{name}.csv", infer_schema_length=None)


def answers(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def column(rows, name):
    return [row[name] for row in rows]
