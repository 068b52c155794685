"""Small study tables written in a test, and what the views then show."""

from itertools import count

import pytest

PAIRS = "listener,stimulus_a,stimulus_b,response"
SORTS = "listener,trial,stimulus,group"
SPEAKER = "(?P<speaker>[a-z])"  # so that a1 and a2 are one speaker


class Study:
    """`study.responses(header, row, ..., options=...)` writes those lines to a file, and ingests it."""

    def __init__(self, earwitness, folder):
        self.earwitness, self.folder, self.numbers = earwitness, folder, count(1)

    def file(self, *lines):
        path = self.folder / f"table{next(self.numbers)}.csv"
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return path

    def ingest(self, kind, *arguments, fails=False):
        return self.earwitness("ingest", kind, *arguments, "--study", "s", fails=fails)

    def trials(self, *lines, options=(), fails=False):
        return self.ingest("trials", self.file(*lines), *options, fails=fails)

    def responses(self, *lines, options=(), fails=False):
        return self.ingest("responses", self.file(*lines), *options, fails=fails)

    def scores(self, *lines, options=(), fails=False):
        return self.ingest("scores", self.file(*lines), "--system", "y", *options, fails=fails)

    def corpus(self, name, *lines):
        return self.earwitness("ingest", "corpus", self.file("utterance,speaker", *lines), "--corpus", name)

    def rows(self, view, columns):
        """The view's rows as tuples, sorted."""
        rows = self.earwitness.sql(f"SELECT {columns} FROM {view} ORDER BY ALL")
        return [tuple(row.values()) for row in rows]


def says(outcome, *parts):
    """Whether the command printed all of these."""
    return all(part in outcome.out + outcome.err for part in parts)


@pytest.fixture
def study(earwitness, tmp_path):
    return Study(earwitness, tmp_path)
