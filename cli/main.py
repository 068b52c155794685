"""The entry point: registers the commands, and turns errors into messages."""

import atexit
import gc
import io
import logging
import os
import pkgutil
import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Annotated, Any

import typer

from . import commands
from .app import StoreOption, app
from .failures import explain
from .repeats import refuse_repeats

INTERRUPTED = 130  # the shell's status for Ctrl-C


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"earwitness {version('earwitness')}")
        raise typer.Exit


@app.callback()
def _options(
    store: StoreOption = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def registered() -> typer.Typer:
    """The application, with every module in `commands` loaded."""
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}")
    return app


@cache
def _command() -> Any:
    return typer.main.get_command(registered())


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    logger = logging.getLogger("earwitness")
    logger.handlers = [logging.StreamHandler(sys.stderr)]
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        command = _command()
        refuse_repeats(command, arguments)
        command(args=list(arguments), prog_name="earwitness")
    except SystemExit as done:
        if done.code == INTERRUPTED:
            print(f"\n{_after_interruption(done)}", file=sys.stderr)
        return int(done.code or 0)
    except KeyboardInterrupt:  # while the commands were loading
        return INTERRUPTED
    except Exception as error:
        if (message := explain(error)) is None:
            raise
        print(f"Error: {message}", file=sys.stderr)
        return 1
    return 0


def _after_interruption(error: BaseException | None) -> str:
    """Typer turns Ctrl-C into an exit, at the end of whose chain a command may have left a note."""
    while error and not hasattr(error, "__notes__"):
        error = error.__context__
    return f"Stopped. {' '.join(error.__notes__) if error else 'Whatever was finished is stored.'}"


def tune_process() -> None:
    """Settings for the whole process, which a library must not make. Call it before NumPy is imported."""
    # Imports and bulk loads make millions of objects and next to no cycles, so collecting often is waste.
    gc.set_threshold(200_000)
    # OpenBLAS's idle threads spin for 2 ** this many cycles. By default, they take a core from other work.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")


def main() -> None:
    tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console that is not UTF-8 lacks some characters
        sys.stdout.reconfigure(errors="backslashreplace")
    status: list[int] = []
    atexit.register(_leave, status)  # now, so that it runs after the handlers that libraries will register
    status.append(run(sys.argv[1:]))
    sys.exit(status[0])


def _leave(status: Sequence[int]) -> None:
    """Skip the freeing of every object, which takes a third of a second or more.

    `gc.freeze` would skip it too, but then DuckDB's bindings report each of theirs as leaked.
    """
    if status:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status[0])
