"""Gives a connection a method for each view and each analysis.

Each is made when it is first wanted, so that a question waits only for the imports that it needs.
Editors read `methods.pyi` instead, which `docs/generate.py` writes from the same methods.
"""

from collections.abc import Callable
from types import MethodType
from typing import Any


def _made(name: str) -> Callable[..., Any]:
    if name.startswith("_"):
        raise AttributeError(name)
    from .signatures import method

    setattr(Methods, name, made := method(name))
    return made


class _Listing(type):
    """`help` looks for an object's methods on its class."""

    def __getattr__(cls, name: str) -> Callable[..., Any]:
        return _made(name)

    def __dir__(cls) -> list[str]:
        from .signatures import names

        return sorted({*super().__dir__(), *names()})


class Methods(metaclass=_Listing):
    """The views and the analyses."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return MethodType(_made(name), self)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *dir(type(self))})
