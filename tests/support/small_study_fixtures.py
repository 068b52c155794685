"""Studies of a few rows, typed into the test."""

from itertools import count

import pytest

PAIRS = "listener,stimulus_a,speaker_a,stimulus_b,speaker_b,response"


@pytest.fixture
def load(earwitness, tmp_path):
    """Ingests lines of CSV into the study `s`."""
    files = count()

    def ingest(kind, header, rows, *options):
        path = tmp_path / f"{next(files)}.csv"
        path.write_text("\n".join([header, *rows]) + "\n")
        earwitness("ingest", kind, path, "--study", "s", *options)

    return ingest


def by(rows, *keys):
    return {tuple(row[key] for key in keys) if len(keys) > 1 else row[keys[0]]: row for row in rows}
