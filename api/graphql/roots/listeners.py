"""A root field for each analysis of listeners, made from its Python signature.

A parameter is `Annotated` with its description. A function returns a frame `Annotated` with its `Table`, or
an object whose methods do.
"""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, get_args

import strawberry

from ... import analyses
from ...analyses.scope import Table
from ...questions import Texts, listed
from ..rows import GROUPS, describe, rows


@cache
def _graphql_type(result: Any) -> Any:
    if inspect.isclass(result):
        methods = {name: method for name, method in vars(result).items() if not name.startswith("_")}
        fields = {name: _field(method) for name, method in methods.items()}
        return strawberry.type(type(result.__name__, (), fields), description=result.__doc__)
    table: Table = get_args(result)[1]
    return list[describe(type(table.name, (), {}), table.about, [*table.columns, GROUPS])]


def _argument(parameter: inspect.Parameter) -> inspect.Parameter:
    (kind, about), default = get_args(parameter.annotation), parameter.default
    if kind == Texts:
        kind = list[str] | None if default is None else list[str]
    annotation = Annotated[kind, strawberry.argument(description=about)]
    return parameter.replace(kind=parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def _field(function: Callable[..., Any]) -> Any:
    signature = inspect.signature(function)
    first, *parameters = signature.parameters.values()

    def resolve(root: Any, info: strawberry.Info, **given: Any) -> Any:
        is_method = first.name == "self"
        answer = function(root if is_method else info.context.snapshot, **given)
        if inspect.isclass(signature.return_annotation):
            return answer
        info.context.spend(answer.height)
        return rows(answer, root.scope.asked_groups if is_method else listed(given["group_by"]))

    own = list(inspect.signature(resolve).parameters.values())[:2]
    resolve.__dict__["__signature__"] = inspect.Signature([*own, *map(_argument, parameters)])
    return strawberry.field(
        resolve, graphql_type=_graphql_type(signature.return_annotation), description=function.__doc__
    )


Query = strawberry.type(
    type("Query", (), {name: _field(getattr(analyses, name)) for name in analyses.__all__})
)
