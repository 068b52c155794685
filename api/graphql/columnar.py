"""Answering for a whole frame at once, where a query selects only its columns.

GraphQL's executor resolves one field of one row at a time, which takes ten times as long as everything
else in a page of a few thousand rows. Any other selection is left to it.
"""

from collections.abc import Callable
from typing import Any

import polars as pl
from graphql import GraphQLObjectType, get_named_type, is_non_null_type

from .paging import linked_frame
from .request import Request

# The column types that each scalar takes without conversion.
_PLAIN = {"String": pl.String, "Int": pl.Int64, "Float": pl.Float64, "Boolean": pl.Boolean, "ID": pl.Int64}

Collect = Callable[[GraphQLObjectType, Any], Any]


def selected(
    request: Request, collect: Collect, node: GraphQLObjectType, details: Any, frame: pl.DataFrame
) -> pl.Series | None:
    """A struct of the selected fields for each row, or None if any of them needs its resolver.

    `collect` is the executor's, which expands fragments and directives.
    """
    columns = []
    for alias, field_details in collect(node, details).grouped_field_set.items():
        name = field_details[0].node.name.value
        if name == "__typename":
            values = pl.repeat(node.name, frame.height, eager=True)
        else:
            values = _field(request, collect, node.fields[name], field_details, frame)
        if values is None:
            return None
        columns.append(values.alias(alias))
    return pl.DataFrame(columns).to_struct() if columns else None


def _field(
    request: Request, collect: Collect, field: Any, details: Any, frame: pl.DataFrame
) -> pl.Series | None:
    definition, kind = field.extensions["strawberry-definition"], get_named_type(field.type)
    link = definition.metadata.get("link")
    if link and not link.many and isinstance(kind, GraphQLObjectType):
        linked = linked_frame(request, frame, link, 1, 0)
        structs = selected(request, collect, kind, details, linked)
        if structs is None:
            return None
        keyed = linked.select(*(pl.col(theirs).alias(own) for theirs, own in link.on.items()), _row=structs)
        on = list(link.on.values())
        return frame.select(on).join(keyed, on=on, how="left", maintain_order="left")["_row"]

    values = None if definition.base_resolver else frame.get_column(definition.python_name, default=None)
    if values is None or values.dtype != _PLAIN.get(kind.name):
        return None
    if is_non_null_type(field.type) and values.has_nulls():
        return None
    return values.cast(pl.String) if kind.name == "ID" else values
