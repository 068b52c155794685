"""What a file holds, and a mapping to start from, as one piece of TOML."""

import json
import re
from pathlib import Path

import polars as pl

from .columns import STANDARDS
from .corpora.manifest import AUDIO_EXTENSION
from .delimited import SEPARATORS
from .guesses import Guess, guess_mapping
from .headers import has_number
from .mapping import Mapping
from .matrix import is_matrix
from .platforms import PRESETS, recognise_platform
from .table import Layout, Table, read_table

COLUMNS_SHOWN = 200
_VALUES_SHOWN = 4
_SEPARATOR_NAMES = dict(zip(SEPARATORS, ("tabs", "semicolons", "commas", "pipes", "spaces"), strict=True))


def describe(path: Path, sheet: str | None = None, rows: str | None = None) -> str:
    """Comments that show the file's columns, then a mapping. Raises UserError if it is not a table."""
    known = [*STANDARDS["responses"].columns, *(mark for preset in PRESETS.values() for mark in preset.marks)]
    known.remove("target")
    table = read_table(path, known, Layout(header=True, sheet=sheet, rows=rows))
    names = [name.partition("#")[0] for name in table.columns]
    platform = recognise_platform(table)
    looks_like_data = has_number(names) or any(re.search(AUDIO_EXTENSION, name) for name in names)
    if looks_like_data and names[0] and not (platform or table.find(*known) or is_matrix(table)):
        table = read_table(path, known, Layout(header=False, sheet=sheet, rows=rows))
    lines = [*_summary(table, platform), ""]
    if is_matrix(table) and (looks_like_data or table.frame[:, 0].to_list() == names[1:]):
        return "\n".join(
            [*lines, "# As a matrix of scores, it needs no mapping: use `earwitness ingest scores`."]
        )
    header = None if table.has_header else False
    settings = {"platform": platform, "sheet": sheet, "rows": table.rows, "header": header}
    lines += [
        "# These are guesses. Check them with `earwitness ingest responses … --mapping FILE --dry-run`.",
        *(f"{name} = {_toml(value)}" for name, value in settings.items() if value is not None),
        *_mapping(guess_mapping(table, Mapping(platform=platform))),
    ]
    return "\n".join(lines)


def _summary(table: Table, platform: str | None) -> list[str]:
    filled = [name for name in table.columns if table.frame[name].count()]
    facts = [
        f"{table.frame.height:,} rows",
        f"{len(table.columns):,} columns",
        table.separator and f"split by {_SEPARATOR_NAMES.get(table.separator, repr(table.separator))}",
        platform and f"a {platform} export",
    ]
    width = min(40, max(map(len, filled), default=6))
    lines = [f"{table.file}: {', '.join(filter(None, facts))}", ""]
    lines.append(f"{'column':<{width}}  {'filled':>9}  {'distinct':>8}  commonest values")
    for name in filled[:COLUMNS_SHOWN]:
        cells = table.frame[name].drop_nulls().alias("cell").to_frame()
        counts = (
            cells.group_by("cell", maintain_order=True)
            .len()
            .sort("len", descending=True, maintain_order=True)
        )
        shown = counts.head(_VALUES_SHOWN).select(pl.col("cell").str.replace(r"(?s)^(.{27}).{2,}", "$1…"))
        lines.append(f"{name:<{width}}  {cells.height:>9,}  {counts.height:>8,}  {', '.join(shown['cell'])}")
    if hidden := len(table.columns) - len(filled[:COLUMNS_SHOWN]):
        lines.append(f"and {hidden:,} more, which are empty or beyond the first {COLUMNS_SHOWN}")
    return [f"# {_printable(line)}".rstrip() for line in lines]


def _printable(text: str) -> str:
    """A cell's line break would end the comment, and its escape codes would reach the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def _mapping(guess: Guess) -> list[str]:
    lines = [f"{name} = {_toml(value)}  # {why}" for name, (value, why) in guess.settings.items()]
    tables = [
        ("[columns]", guess.columns),
        *(("[[repeat]]", repeat) for repeat in guess.repeats),
        ("[answers]", guess.answers),
        ("[drop]", guess.drop),
    ]
    for title, entries in tables:
        if entries or title in guess.open_points:
            lines += ["", title, *(f"{_key(name)} = {_toml(value)}" for name, value in entries.items())]
            lines += [f"# {_printable(point)}" for point in guess.open_points.get(title, ())]
    return lines


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_]+", name) else _toml(name)


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(name)} = {_toml(inner)}" for name, inner in value.items()) + " }"
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)
