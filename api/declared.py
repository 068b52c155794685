"""The one way to declare an analysis, which gives both its Python method and its GraphQL root field.

An analysis is a public function, in any module of the `PACKAGES` of `api/`, such as

    def noise_ceiling(snapshot: Snapshot, study: Study, ...) -> Annotated[pl.DataFrame, CEILING]:

It takes a Snapshot first, and each other parameter is `Annotated` with its description. It returns a frame
`Annotated` with its `RowType`, or an object whose public methods do. Its docstring describes it.
"""

import inspect
import pkgutil
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Annotated, Any, get_origin

from ..store.snapshot.catalog import Column
from .snapshot import Snapshot

PACKAGES = ("analyses", "lineups", "machines")


class RowType:
    """The rows that an analysis gives. Columns are described as a view's are: `n="int!: How many."`."""

    def __init__(self, name: str, about: str, /, **columns: str) -> None:
        self.name, self.about = name, about
        self.columns = [Column.parse(*column) for column in columns.items()]

    def __repr__(self) -> str:
        return self.name


@cache
def analyses() -> dict[str, Callable[..., Any]]:
    """Every analysis, by name."""
    found = {}
    for package in (import_module(f"{__package__}.{name}") for name in PACKAGES):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            for name, function in answering(import_module(module.name)).items():
                first = next(iter(inspect.signature(function).parameters.values()), None)
                if first and first.annotation is Snapshot and found.setdefault(name, function) != function:
                    raise TypeError(f"Two analyses are called {name}")
    return dict(sorted(found.items()))


def answering(owner: object) -> dict[str, Callable[..., Any]]:
    """The public functions of a module or class that return described rows, or an object that gives some."""
    return {
        name: function
        for name, function in inspect.getmembers(owner, inspect.isfunction)
        if not name.startswith("_") and _is_answer(function.__annotations__.get("return"))
    }


def _is_answer(result: Any) -> bool:
    if inspect.isclass(result) and result.__module__.startswith(f"{__package__}."):
        methods = inspect.getmembers(result, inspect.isfunction)
        return any(get_origin(method.__annotations__.get("return")) is Annotated for _, method in methods)
    return get_origin(result) is Annotated
