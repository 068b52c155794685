"""What is particular to each task in running it. Its screen is the file of the same name in `page/tasks`."""

from importlib import import_module

from ...store.tasks import TASKS
from .pieces import Pieces

PIECES: dict[str, Pieces] = {name: import_module(f"{__name__}.{name}").PIECES for name in TASKS}
