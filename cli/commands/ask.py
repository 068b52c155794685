"""`query` and `sql`."""

import io
import json
import sys
from typing import Annotated, TextIO

import typer

from ...store.errors import UserError
from ..app import ASK, StoreOption, app
from ..writing import chosen_folder

ROWS_SHOWN = 1_000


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
    from ...api.export.files import flat
    from ..tables import show

    frame = connect(chosen_folder(context)).sql(_text(statement))
    if csv:
        _as_data(sys.stdout).write(flat(frame).write_csv())
        return
    show(frame.head(ROWS_SHOWN))
    if frame.height > ROWS_SHOWN:
        print(
            f"These are the first {ROWS_SHOWN:,} of {frame.height:,} rows. --csv prints all.", file=sys.stderr
        )


def _text(argument: str) -> str:
    return _as_data(sys.stdin).read() if argument == "-" else argument


def _as_data(stream: TextIO) -> TextIO:
    """What goes through a pipe or a file is UTF-8, whatever the console's code page."""
    if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
        stream.reconfigure(encoding="utf-8", newline="")
    return stream
