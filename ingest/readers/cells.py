"""A mapping's sources and conditions as expressions over a table's cells."""

import re
from collections.abc import Iterable
from functools import cache

import polars as pl

from ...store.errors import UserError
from .columns import STIMULI
from .headers import fold
from .mapping import PLACEHOLDER, Source, Words
from .table import Table, column


def spelling(cell: str) -> str:
    """The form in which a cell is compared with a mapping's word. `1.0` is `1`."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", fold(cell)) or cell


@cache
def wildcards(words: tuple[str, ...]) -> re.Pattern[str]:
    choices = (re.escape(spelling(word)).replace(r"\*", ".*") for word in words)
    return re.compile("|".join(choices), re.DOTALL)


def _spellings(name: str) -> list[str]:
    """One name serves both of Gorilla's Task Builders."""
    return [name, f"Spreadsheet: {name}", *["Screen Name"] * (fold(name) == "screen")]


def find_column(table: Table, name: str) -> str:
    """Raises UserError if there is no such column."""
    return table.require(*_spellings(name))


def has_any(table: Table, names: Iterable[str]) -> bool:
    """Whether the table has one of these columns. Those in (brackets) are made when a mapping is applied."""
    return any(name.startswith("(") or table.find(*_spellings(name)) for name in names)


def meets(table: Table, conditions: Words) -> pl.Expr:
    """Whether a row has one of the wanted values in every named column. `*` stands for any text."""
    tests = [pl.lit(True)]
    for name, words in conditions.items():
        name, wanted = find_column(table, name), wildcards(words)
        cells = [cell for cell in table.frame[name].drop_nulls().unique() if wanted.fullmatch(spelling(cell))]
        tests.append(column(name).is_in(pl.Series(cells, dtype=pl.String).implode()).fill_null("" in words))
    return pl.all_horizontal(tests)


def read_cells(table: Table, source: Source) -> pl.Expr:
    """A source's text in each row, before `split` and `pattern`."""
    if source.value is not None:
        return pl.repeat(source.value, pl.len(), dtype=pl.String)
    if source.template is not None:
        pieces = PLACEHOLDER.split(source.template)
        return pl.concat_str(
            column(find_column(table, piece)) if i % 2 else pl.lit(piece) for i, piece in enumerate(pieces)
        )
    cells = [column(find_column(table, name)) for name in source.columns]
    if len(cells) == 1:
        return cells[0]
    # An empty part keeps its place, so that positions in a lineup and parts of a key do not shift.
    joined = pl.concat_str([cell.fill_null("") for cell in cells], separator="|")
    return joined.str.strip_chars_end("|").replace("", None)


def own_stimuli(table: Table, sources: dict[str, Source]) -> list[pl.Expr]:
    """The cells of a row itself that say which trial it belongs to."""
    chosen = (sources[name] for name in ("trial", *STIMULI) if name in sources)
    return [read_cells(table, s) for s in chosen if not s.where and s.names]


def has_stimuli(table: Table, sources: dict[str, Source]) -> pl.Expr:
    cells = own_stimuli(table, sources)
    return pl.all_horizontal(bool(cells), *(cell.is_not_null() for cell in cells))


def narrow(cells: pl.Series, source: Source) -> pl.Series:
    """Apply `split`, `part` and `pattern`. A cell that lacks the part or the match becomes null."""
    cell = pl.col("cell")
    if source.split:
        pieces = cell.str.split(source.split).list.eval(pl.element().str.strip_chars())
        chosen = [pieces.list.get(part - 1, null_on_oob=True) for part in source.parts]
        cell = pl.concat_str(chosen, separator="|") if chosen else pieces.list.join("|")
    if source.pattern:
        cell = cell.str.extract(source.pattern)
    return cells.to_frame("cell").select(cell).to_series().alias(cells.name)


def translations(words: Words, mapping_file: str) -> dict[str, str]:
    """Each spelling with its meaning. Raises UserError if one has two."""
    meanings: dict[str, str] = {}
    for meaning, spellings in words.items():
        for word in spellings:
            if meanings.setdefault(spelling(word), meaning) != meaning:
                first = meanings[spelling(word)]
                raise UserError(f"{mapping_file}: {word!r} cannot mean both {first!r} and {meaning!r}.")
    return meanings
