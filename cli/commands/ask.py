"""`query` and `sql`."""

import io
import json
import re
import sys
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from ...store.errors import UserError
from ..app import ASK, StoreOption, app
from ..tables import show_rows
from ..writing import chosen_folder

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

ROWS_SHOWN = 1_000
_SHOWN_BY_PYTHON = re.compile(r"boolean|float|double|decimal|.*int(eger)?")


@app.command(rich_help_panel=ASK)
def query(
    context: typer.Context,
    graphql: Annotated[str, typer.Argument(help="The query, or - to read it from standard input.")],
    variables: Annotated[
        str, typer.Option(metavar="JSON", help="The query's variables, as a JSON object.")
    ] = "{}",
    store: StoreOption = None,
) -> None:
    """Run a GraphQL query, and print the JSON response.

    Example: earwitness query '{ taskPerformance(study: "pilot") { nodes { task dPrime } } }'
    """
    from ...api import connect

    try:
        values = json.loads(variables)
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        raise UserError("""--variables takes a JSON object, such as '{"study": "pilot"}'.""")
    response = connect(chosen_folder(context)).graphql(_text(graphql), values)
    _as_data(sys.stdout).write(json.dumps(response, indent=2, ensure_ascii=False) + "\n")
    for error in response.get("errors", [])[:3]:
        print(f"Error: {error['message']}", file=sys.stderr)
    if "errors" in response:
        raise typer.Exit(1)


@app.command(rich_help_panel=ASK)
def sql(
    context: typer.Context,
    statement: Annotated[
        str, typer.Argument(metavar="SQL", help="The query, or - to read it from standard input.")
    ],
    csv: Annotated[bool, typer.Option("--csv", help="Print every row as CSV, at full precision.")] = False,
    store: StoreOption = None,
) -> None:
    """Run DuckDB SQL on the views, and print the result.

    Example: earwitness sql 'SELECT speaker, d_prime FROM speaker_sensitivity ORDER BY d_prime LIMIT 10'
    """
    from ...api import connect

    connection, text = connect(chosen_folder(context)), _text(statement)
    if csv:
        from ...api.export.files import flat

        _as_data(sys.stdout).write(flat(connection.sql(text)).write_csv())
    else:
        connection.current_snapshot().answer(text, _show_first_rows)


def _show_first_rows(rows: "DuckDBPyRelation") -> None:
    """DuckDB writes out all but the numbers, since Python has no type for some of its values."""
    cells = (
        f"#{place}" if _SHOWN_BY_PYTHON.fullmatch(kind.id) else f"CAST(#{place} AS VARCHAR)"
        for place, kind in enumerate(rows.types, 1)
    )
    first = rows.project(", ".join(cells)).limit(ROWS_SHOWN + 1).fetchall()
    show_rows(rows.columns, first[:ROWS_SHOWN])
    if len(first) > ROWS_SHOWN:
        print(f"These are the first {ROWS_SHOWN:,} of {len(rows):,} rows. --csv prints all.", file=sys.stderr)


def _text(argument: str) -> str:
    return _as_data(sys.stdin).read() if argument == "-" else argument


def _as_data(stream: TextIO) -> TextIO:
    """What goes through a pipe or a file is UTF-8, whatever the console's code page."""
    if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
        stream.reconfigure(encoding="utf-8", newline="")
    return stream
