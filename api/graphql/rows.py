"""Turning described columns into a GraphQL type, and a frame into objects of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import polars as pl
import polars.selectors as cs
import strawberry

from ...store.snapshot.catalog import Column


@strawberry.type(description="A named value: an attribute, or a field that the answer is grouped by.")
class NamedValue:
    name: str = strawberry.field(description="Its name.")
    value: str | None = strawberry.field(description="Its value, as text.")


_TYPES: dict[str, Any] = {
    "text": str,
    "int": int,
    "id": strawberry.ID,
    "float": float,
    "bool": bool,
    "time": datetime,
    "attributes": list[NamedValue],
}

GROUPS = Column("groups", "attributes", True, "This row's value of each `groupBy` field.")


class Row:
    """A frame's row. It knows its siblings, so that a link is loaded for all of them in one query."""

    def __init__(self, values: dict[str, Any], siblings: "Rows") -> None:
        self.__dict__ = values
        self._siblings = siblings


class Rows:
    """Rows that were read together, and the links loaded for them so far.

    They stay a frame, for `columnar`, until something iterates over them.
    """

    def __init__(self, frame: pl.DataFrame, group_by: Sequence[str]) -> None:
        self.frame = frame
        self.links: dict[Any, Any] = {}
        self._group_by = group_by

    def __len__(self) -> int:
        return self.frame.height

    def __iter__(self) -> Iterator[Any]:
        for record in self.frame.iter_rows(named=True):
            record["groups"] = [NamedValue(name=name, value=record[name]) for name in self._group_by]
            if "attributes" in record:
                pairs = record["attributes"].items()
                record["attributes"] = [NamedValue(name=name, value=value) for name, value in pairs]
            yield Row(record, self)


def finite(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with NULL for NaN and infinity, which GraphQL's Float lacks."""
    return frame.with_columns(pl.when(cs.float().is_finite()).then(cs.float()))


def rows(frame: pl.DataFrame, group_by: Sequence[str] = ()) -> Any:
    """A frame as the value of a list field. The columns named in `group_by` become `groups`."""
    return Rows(finite(frame), group_by)


def describe(
    cls: type,
    about: str,
    columns: Iterable[Column],
    rename: Mapping[str, str] | None = None,
    resolved: Mapping[str, Any] | None = None,
) -> type:
    """Make a bare class the GraphQL type of these columns, and of the fields that have resolvers."""
    annotations: dict[str, Any] = {}
    for column in columns:
        kind = _TYPES[column.kind]
        annotations[column.name] = kind if column.required else kind | None
        setattr(
            cls, column.name, strawberry.field(name=(rename or {}).get(column.name), description=column.about)
        )
    for name, field in (resolved or {}).items():
        setattr(cls, name, field)
    cls.__annotations__ = annotations
    return strawberry.type(cls, description=about)
