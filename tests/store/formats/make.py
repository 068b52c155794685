"""Writes a small filled store of the current format, from simulated data, as SQL beside this file.

Run it once for each new format, and never again for one that is released:

    PYTHONPATH=tests/support python tests/store/formats/make.py
"""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import lab
from commands import Commands

from earwitness.store import schema
from earwitness.store.layout import SQLITE


def main():
    with TemporaryDirectory() as scratch:
        earwitness = Commands(Path(scratch) / "store")
        lab.fill(earwitness, lab.write_inputs(Path(scratch), lab.SPEAKERS[:3], lab.LISTENERS[:3]))
        earwitness("exclude", lab.LISTENERS[0], *lab.STUDY, "--task", "sort", "--reason", "gave up")
        earwitness("forget", "--listener", lab.LISTENERS[2], "--yes")
        with closing(sqlite3.connect(earwitness.folder / SQLITE)) as connection:
            text = "\n".join(connection.iterdump()).replace(scratch, "/data")
    header = "-- Simulated data, written by make.py.\n"
    Path(__file__).with_name(f"{schema.VERSION}.sql").write_text(f"{header}{text}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
