"""Any view, or any table of the snapshot, as one flat frame."""

from collections.abc import Mapping

import polars as pl

from ...store.errors import UserError, unknown
from ...store.quoting import literal, quote
from ...store.snapshot import catalog
from ..questions import Question, Texts
from ..snapshot import Snapshot


def view_frame(snapshot: Snapshot, name: str, keys: Mapping[str, Texts], where: Texts = None) -> pl.DataFrame:
    """A view's rows, with a column for each attribute. `raw.NAME` is a stored table.

    Raises UserError for an unknown name, and for a filter that the view cannot take.
    """
    if name.startswith("raw."):
        listed = snapshot.frame(
            "SELECT 'raw.' || table_name AS name FROM duckdb_tables() WHERE schema_name = 'raw'"
        )
        if name not in listed["name"]:
            raise unknown("table", name, listed["name"])
        if where or any(keys.values()):
            raise UserError("A stored table is exported whole. To filter, export a view.")
        return snapshot.frame(f"SELECT * FROM {name} ORDER BY id")
    question = Question(catalog.view(name), keys, where)
    rows = f"{question.rows(snapshot)} ORDER BY {question.order}"
    frame = with_attributes(snapshot, rows) if "attributes" in question.view.columns else snapshot.frame(rows)
    question.check_values(snapshot, frame)
    return frame


def with_attributes(snapshot: Snapshot, rows: str) -> pl.DataFrame:
    """Run a query, and spread its `attributes` into columns. One whose name is taken is `attributes.NAME`."""
    names = snapshot.frame(
        f"SELECT DISTINCT unnest(map_keys(attributes)) AS name FROM ({rows}) ORDER BY name"
    )
    taken = snapshot.frame(f"SELECT * EXCLUDE (attributes) FROM ({rows}) LIMIT 0").columns
    titles = {name: f"attributes.{name}" if name in taken else name for name in names["name"]}
    spread = "".join(f", attributes[{literal(name)}] AS {quote(title)}" for name, title in titles.items())
    return snapshot.frame(f"SELECT * EXCLUDE (attributes){spread} FROM ({rows})")
