"""A root field for each analysis, made from its Python signature. `api/declared.py` says what one is."""

import inspect
from collections.abc import Callable, Container
from functools import cache
from typing import Annotated, Any, get_args

import strawberry
from strawberry.utils.str_converters import to_camel_case

from ..declared import RowType, analyses, answering
from ..questions import Texts, listed
from .rows import GROUPS, describe, rows


def root_fields(wanted: Container[str]) -> dict[str, Any]:
    """A root field for each analysis whose name in GraphQL is `wanted`."""
    return {name: _field(one) for name, one in analyses().items() if to_camel_case(name) in wanted}


@cache
def _graphql_type(result: Any, grouped: bool) -> Any:
    if inspect.isclass(result):
        fields = {name: _field(method) for name, method in answering(result).items()}
        return strawberry.type(type(result.__name__, (), fields), description=result.__doc__)
    row: RowType = get_args(result)[1]
    return list[describe(type(row.name, (), {}), row.about, [*row.columns, *[GROUPS] * grouped])]


def _argument(parameter: inspect.Parameter) -> inspect.Parameter:
    kind, about = get_args(parameter.annotation)
    if kind == Texts:
        kind = list[str] | None if parameter.default is None else list[str]
    annotation = Annotated[kind, strawberry.argument(description=about)]
    return parameter.replace(kind=parameter.KEYWORD_ONLY, annotation=annotation)


def _field(function: Callable[..., Any]) -> Any:
    signature = inspect.signature(function)
    first, *parameters = signature.parameters.values()
    is_method = first.name == "self"

    def resolve(root: Any, info: strawberry.Info, **given: Any) -> Any:
        answer = function(root if is_method else info.context.snapshot, **given)
        if inspect.isclass(signature.return_annotation):
            return answer
        info.context.spend(answer.height)
        return rows(answer, root.scope.asked_groups if is_method else listed(given.get("group_by")))

    own = list(inspect.signature(resolve).parameters.values())[:2]
    resolve.__dict__["__signature__"] = inspect.Signature([*own, *map(_argument, parameters)])
    result = _graphql_type(signature.return_annotation, is_method or "group_by" in signature.parameters)
    return strawberry.field(resolve, graphql_type=result, description=inspect.getdoc(function))
