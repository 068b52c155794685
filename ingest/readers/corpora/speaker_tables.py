"""Speaker tables: the standard one, and those that come with LibriSpeech, VCTK and Kaldi."""

import re
from pathlib import Path

import polars as pl

from ..personal import impersonal
from ..standard import Rows, read_standard
from ..text import read_text
from .kaldi import SPEAKER_FILES, read_keyed


def read_speakers(path: Path, mapping: Path | None = None) -> Rows:
    """Read a speaker table, recognising a corpus's own by its name. Raises UserError for a bad one."""
    name = path.name.lower()
    if mapping is None and name in SPEAKER_FILES:
        return Rows(read_keyed(path, "speaker", SPEAKER_FILES[name]))
    if mapping is None and name in ("speakers.txt", "speaker-info.txt"):
        text = read_text(path)
        if re.search(r"(?m)^;ID *\|SEX *\|", text):
            return _rows(path, _librispeech(text), ("speaker", "sex", "subset", "minutes", "name"))
        if re.match(r"\s*ID +AGE +GENDER +ACCENTS", text):
            return _rows(path, _vctk(text), ("speaker", "age", "sex", "variety", "region", "comment"))
    return read_standard([path], "speakers", mapping)


def _librispeech(text: str) -> dict[int, list[str]]:
    # The name comes last, and may itself hold pipes.
    lines = enumerate(text.split("\n"), 1)
    return {n: line.split("|", 4) for n, line in lines if line.strip() and not line.startswith(";")}


def _vctk(text: str) -> dict[int, list[str]]:
    rows = {}
    for number, line in enumerate(text.split("\n"), 1):
        line, _, comment = line.partition("(")
        if (cells := line.split()) and cells[0] != "ID":
            # The table says 225 where the folders say p225.
            speaker = f"p{cells[0]}" if cells[0].isdigit() else cells[0]
            person = [*cells[1:4], "", "", ""][:3]
            rows[number] = [speaker, *person, " ".join(cells[4:]), comment.strip(") ")]
    return rows


def _rows(path: Path, rows: dict[int, list[str]], names: tuple[str, ...]) -> Rows:
    cells = [
        [cell.strip() or None for cell in row] + [None] * (len(names) - len(row)) for row in rows.values()
    ]
    frame = pl.DataFrame(cells, dict.fromkeys(names, pl.String), orient="row")
    frame = frame.select(impersonal(frame, names))
    return Rows(frame.with_columns(_line=pl.Series(list(rows), dtype=pl.Int64), _file=pl.lit(str(path))))
