"""Asking before anything is deleted."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

import typer

from ..store.errors import UserError

if TYPE_CHECKING:
    from sqlalchemy import Table

YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Go ahead without asking, as in a script.")]
PreviewOption = Annotated[bool, typer.Option("--dry-run", help="Show what would be removed, and stop.")]


def list_rows(verb: str, counts: Mapping["Table", int]) -> None:
    """Say what would happen to how many rows of each table."""
    for name, count in sorted((table.name, count) for table, count in counts.items()):
        if name in ("source", "supply"):  # the store's own records
            continue
        print(f"  {verb} {count:,} {name.replace('_', ' ')} {'row' if count == 1 else 'rows'}")


def confirm(question: str, yes: bool) -> None:
    """Raises UserError unless the answer is yes."""
    if not yes:
        sys.stdout.flush()
        print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
        answer = sys.stdin.readline()
        if not answer:
            print(file=sys.stderr)
            raise UserError("There was no answer, so nothing was changed. In a script, add --yes.")
        if answer.strip().lower() not in ("y", "yes"):
            raise UserError("Nothing was changed.")
