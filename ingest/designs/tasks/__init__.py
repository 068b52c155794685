"""Each task's own pieces for designing, exporting and simulating it, in a file of the task's name."""

from importlib import import_module

from .pieces import Pieces


def pieces(task: str) -> Pieces:
    """Raises ModuleNotFoundError for a task that has no file here."""
    return import_module(f"{__name__}.{task}").PIECES
