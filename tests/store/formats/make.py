"""Writes a small filled store of the current format, from simulated data, as SQL beside this file.

Run it once for each new format, and never again for one that is released. Batches 1 to 7 are
those of `lab.fill`, 8 and 10 exclude, 9 forgets, and 11 corrects two confidences.

    PYTHONPATH=tests/support python tests/store/formats/make.py
"""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import lab
import polars as pl
from commands import Commands

from earwitness.store import schema
from earwitness.store.layout import SQLITE


def main():
    with TemporaryDirectory() as scratch:
        earwitness = Commands(Path(scratch) / "store")
        lab.fill(earwitness, lab.write_inputs(Path(scratch), lab.SPEAKERS[:3], lab.LISTENERS[:3]))
        earwitness("exclude", lab.LISTENERS[0], *lab.STUDY, "--task", "sort", "--reason", "gave up")
        earwitness("forget", "--listener", lab.LISTENERS[2], "--yes")
        earwitness("exclude", lab.LISTENERS[1], *lab.STUDY, "--reason", "no headphones")
        answers = pl.read_csv(Path(scratch) / f"{lab.LISTENERS[0]}_day1.csv").head(2)
        answers.with_columns(confidence=pl.col("confidence") % 5 + 1).write_csv(Path(scratch) / "fix.csv")
        earwitness("ingest", "responses", Path(scratch) / "fix.csv", *lab.STUDY, "--replace")
        with closing(sqlite3.connect(earwitness.folder / SQLITE)) as connection:
            text = "\n".join(connection.iterdump()).replace(scratch, "/data")
    header = "-- Simulated data, written by make.py.\n"
    Path(__file__).with_name(f"{schema.VERSION}.sql").write_text(f"{header}{text}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
