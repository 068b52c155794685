"""Asking before anything is deleted."""

import sys
from typing import Annotated

import typer

from ..store.errors import UserError

YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Go ahead without asking, as in a script.")]
PreviewOption = Annotated[bool, typer.Option("--dry-run", help="Show what would be removed, and stop.")]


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
