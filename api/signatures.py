"""The Python method of a view or an analysis, with the signature and description that `help` shows."""

import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from inspect import Parameter, Signature
from typing import Any, get_args

import polars as pl

from ..store.errors import suggestion
from ..store.snapshot import catalog
from ..store.snapshot.catalog import Column, View
from . import questions
from .declared import analyses, answering
from .questions import Texts

Numbers = float | Sequence[float] | None

_SELF = Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)


def names() -> list[str]:
    """Those of the views, and then those of the analyses."""
    return [*catalog.views(), *analyses()]


def method(name: str) -> Callable[..., Any]:
    """A function whose `self` is a Connection. Raises AttributeError, suggesting the nearest name."""
    if name in catalog.views():
        made = _of_view(catalog.view(name))
    elif name in analyses():
        made = _of_analysis(analyses()[name])
    else:
        raise AttributeError(f"There is no view or analysis called {name!r}. {suggestion(name, names())}")
    made.__name__, made.__qualname__ = name, f"Methods.{name}"
    return made


def _of_view(view: View) -> Callable[..., pl.DataFrame]:
    """The first key, which is the study wherever a view has one, may be given without its name."""
    kinds = {key: Texts if view.columns[key].kind == "text" else Numbers for key in view.keys}
    described = {key: view.columns[key].about for key in view.keys}
    for option, about in questions.OPTIONS.items():
        if view.by or option not in ("subset", "group_by"):
            described[option] = f"{described.get(option, '')} {about}".lstrip()
    first = view.keys[:1]

    def ask(self: Any, *unnamed: Any, **options: Any) -> pl.DataFrame:
        if len(unnamed) > len(first) or (unnamed and first[0] in options):
            raise TypeError(f"{view.name}() takes each of these once, by name: {', '.join(described)}.")
        return self.view(view.name, **dict(zip(first, unnamed, strict=False)), **options)

    parameters = [
        Parameter(
            name,
            Parameter.POSITIONAL_OR_KEYWORD if name in first else Parameter.KEYWORD_ONLY,
            default=None,
            annotation=kinds.get(name, Texts),
        )
        for name in described
    ]
    ask.__dict__["__signature__"] = Signature([_SELF, *parameters], return_annotation=pl.DataFrame)
    ask.__doc__ = _description(view.about, described, _columns(view.columns.values()))
    return ask


def _of_analysis(analysis: Callable[..., Any]) -> Callable[..., Any]:
    def ask(self: Any, *unnamed: Any, **options: Any) -> Any:
        return analysis(self.current_snapshot(), *unnamed, **options)

    signature = inspect.signature(analysis)
    _, *declared = signature.parameters.values()
    parameters = [one.replace(annotation=get_args(one.annotation)[0]) for one in declared]
    described = {one.name: get_args(one.annotation)[1] for one in declared}
    if inspect.isclass(result := signature.return_annotation):
        parts = {f"{name}()": summary(part) for name, part in answering(result).items()}
        returns = _section("Returns an object with these methods", parts)
    else:
        result, returns = pl.DataFrame, _columns(get_args(result)[1].columns)
    ask.__dict__["__signature__"] = Signature([_SELF, *parameters], return_annotation=result)
    ask.__doc__ = _description(inspect.getdoc(analysis) or "", described, returns)
    return ask


def summary(function: Callable[..., Any]) -> str:
    """The first paragraph of a docstring, on one line."""
    return " ".join((inspect.getdoc(function) or "").partition("\n\n")[0].split())


def _description(about: str, arguments: Mapping[str, str], returns: str) -> str:
    paragraphs = [textwrap.fill(paragraph, 100) for paragraph in about.split("\n\n")]
    return "\n\n".join([*paragraphs, _section("Args", arguments), returns])


def _columns(columns: Iterable[Column]) -> str:
    return _section("Returns a frame with these columns", {column.name: column.about for column in columns})


def _section(title: str, entries: Mapping[str, str]) -> str:
    lines = (
        textwrap.fill(f"{name}: {about}", 100, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for name, about in entries.items()
    )
    return "\n".join([f"{title}:", *lines])
