"""Finding the rows that disagree, and showing both sides in the user's own names."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl
import sqlalchemy as sa

from .errors import Contradiction, locate
from .reader import Reader

STORED = "_stored"  # the suffix of a stored row's columns, beside the incoming ones
CORRECT_ONE = "Correct one of them."


def differs(name: str, exact: bool) -> pl.Expr:
    """Whether the incoming value contradicts the stored one. NULL is "unknown" unless `exact`."""
    new, old = pl.col(name), pl.col(name + STORED)
    return new.ne_missing(old) if exact else (new != old).fill_null(False)


def merge_repeats(
    reader: Reader,
    table: sa.Table,
    frame: pl.DataFrame,
    key: Sequence[str],
    values: Sequence[str],
    exact: Sequence[str] = (),
    remedy: str = CORRECT_ONE,
) -> pl.DataFrame:
    """One row for each key, with all that its rows say. Raises Contradiction where they disagree."""
    hashes = frame.select(key).hash_rows().sort()  # distinct hashes prove distinct keys, at less cost
    if not (hashes == hashes.shift()).any() or frame.n_unique(key) == frame.height:
        return frame
    places = [name for name in ("_file", "_line") if name in frame.columns]
    merged = frame.group_by(key, maintain_order=True).agg(
        *(pl.col(name).first(ignore_nulls=True) for name in [*values, *places]),
        *(
            (pl.col(name) if name in exact else pl.col(name).drop_nulls()).n_unique().alias(f"_kinds_{name}")
            for name in values
        ),
    )
    for name in values:
        if (disputed := merged.filter(pl.col(f"_kinds_{name}") > 1).head(1)).height:
            rows = frame.join(disputed, on=key, how="semi", nulls_equal=True, maintain_order="left")
            rows = rows if name in exact else rows.drop_nulls(name)
            first, second = rows.unique(name, keep="first", maintain_order=True)[:2].to_dicts()
            raise Contradiction(
                f"{locate(second)}: {_subject(reader, table, second, key)} has "
                f"{_value(reader, table.c[name], second[name])}, but {locate(first)} gives it "
                f"{_value(reader, table.c[name], first[name])}. {remedy}"
            )
    return merged.select(*key, *values, *places)


def contradiction(
    reader: Reader,
    table: sa.Table,
    rows: pl.DataFrame,
    key: Sequence[str],
    columns: Mapping[str, pl.Expr],
    remedy: str,
) -> Contradiction:
    """The error for incoming rows that contradict stored ones in any of `columns`."""
    row = rows.row(0, named=True)
    names = [name for name, clash in columns.items() if rows.head(1).select(clash).item()]
    new, old = (
        ", ".join(_value(reader, table.c[name], row[name + suffix]) for name in names)
        for suffix in ("", STORED)
    )
    others = f" {rows.height - 1:,} more rows disagree too." if rows.height > 1 else ""
    return Contradiction(
        f"{locate(row)}: {_subject(reader, table, row, key)} has {new} here, but is stored with {old}."
        f"{others} {remedy}"
    )


def _subject(reader: Reader, table: sa.Table, row: Mapping[str, Any], key: Sequence[str]) -> str:
    if list(key) == ["id"]:
        return f"the {table.name} {label(reader, table, row['id'])}"
    parts = (_value(reader, table.c[name], row[name]) for name in key if row[name] not in ("", None))
    return f"the {table.name.replace('_', ' ')} with {', '.join(parts)}"


def _value(reader: Reader, column: sa.Column[Any], value: Any) -> str:
    name = column.name.removesuffix("_id").replace("_", " ")
    if value is None:
        return f"no {name}"
    if isinstance(value, bytes):
        return f"{name} {value[:8].hex()}…"
    for reference in column.foreign_keys:
        return f"{name} {label(reader, reference.column.table, value)}"
    return f"{name} {value!r}"


def label(reader: Reader, table: sa.Table, row_id: int) -> str:
    """A stored row in the user's own names."""
    row = reader.read(table, id=row_id).row(0, named=True)
    if name := row.get("key") or row.get("name") or row.get("path"):
        return repr(name)
    parents = [
        column for column in table.c if column.foreign_keys and column.name not in ("study_id", "revision_id")
    ]
    return (
        f"({', '.join(_value(reader, column, row[column.name]) for column in parents if row[column.name])})"
    )
