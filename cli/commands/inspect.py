"""`inspect`."""

from pathlib import Path
from typing import Annotated

import typer

from ..app import LOAD, EncodingOption, app


@app.command("inspect", rich_help_panel=LOAD)
def inspect_command(
    file: Annotated[Path, typer.Argument(help="A table, or a listening platform's export.")],
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The workbook's sheet.")] = None,
    rows: Annotated[
        str | None, typer.Option(metavar="NAME", help="The list that holds a JSON file's rows.")
    ] = None,
    encoding: EncodingOption = None,
) -> None:
    """Show what a file holds, and print a mapping to start from.

    Example: earwitness inspect data.csv > study.toml
    """
    from ...ingest.readers.starter import describe

    print(describe(file, sheet, rows))
