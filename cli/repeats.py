"""Refusing an option that is given two values, of which Typer would take the last in silence."""

from collections.abc import Sequence
from typing import Any

from typer.core import TyperOption

from ..store.errors import UserError


def refuse_repeats(command: Any, arguments: Sequence[str]) -> None:
    """Raises UserError. The message leaves out the values, since one may hold a password."""
    given: dict[str, str | None] = {}
    words = iter(arguments)
    for word in words:
        if word == "--":
            return
        name, has_value, value = word.partition("=")
        option = next(
            (
                p
                for p in command.params
                if isinstance(p, TyperOption) and name in (*p.opts, *p.secondary_opts)
            ),
            None,
        )
        if option is None:
            command = getattr(command, "commands", {}).get(word, command)
            continue
        if option.is_flag:  # such as --audio, which --no-audio contradicts
            value = str(name in option.opts)
        elif not has_value:
            value = next(words, None)
        if not option.multiple and given.setdefault(option.opts[0], value) != value:
            raise UserError(f"{name} takes one value, and was given two. Run the command once for each.")
