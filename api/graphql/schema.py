"""The whole schema, and running a query against a snapshot."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import strawberry
from graphql import GraphQLError, GraphQLObjectType, get_named_type
from strawberry.extensions import SchemaExtension, ValidationCache
from strawberry.schema.exceptions import CannotGetOperationTypeError, InvalidOperationTypeError
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext
from strawberry.types import ExecutionContext, ExecutionResult
from strawberry.types.graphql import OperationType
from strawberry.utils.str_converters import to_camel_case

from ...store.snapshot import catalog
from .. import deadline
from ..errors import explain
from ..snapshot import Snapshot
from . import analyses, columnar, limits, views
from .request import Request, TooManyRows
from .rows import Rows

MOST_ERRORS = 20
ABOUT = "A store's entities, statistics and analyses."


class _Schema(strawberry.Schema):
    def process_errors(
        self, errors: list[GraphQLError], execution_context: ExecutionContext | None = None
    ) -> None:
        """Log nothing here, as Strawberry would log users' mistakes too. `explain` logs real faults."""


class _Limited(SchemaExtension):
    def on_parse(self) -> Iterator[None]:
        self.execution_context.graphql_document = limits.parse(self.execution_context.query or "").document
        yield


class _Executor(StrawberryGraphQLCoreExecutionContext):
    """Answers for whole frames where it can, and gives up when a request runs out of time or rows."""

    def complete_list_value(self, *arguments: Any) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        kind, details, info, _, result, _ = arguments
        node = get_named_type(kind)
        if isinstance(result, Rows) and result and isinstance(node, GraphQLObjectType):
            structs = columnar.selected(info.context, self.collect_subfields, node, details, result.frame)
            if structs is not None:
                return structs.to_list()
        return super().complete_list_value(*arguments)

    def execute_fields(self, *arguments: Any, **options: Any) -> Any:
        deadline.check()
        return super().execute_fields(*arguments, **options)

    def handle_field_error(self, raw_error: Exception, *arguments: Any, **options: Any) -> None:
        deadline.check()
        if isinstance(raw_error, TooManyRows):
            raise raw_error
        super().handle_field_error(raw_error, *arguments, **options)


class _Everything:
    def __contains__(self, name: object) -> bool:
        return True


@cache
def schema() -> strawberry.Schema:
    """Read-only: it has no mutations."""
    return _built(views.root_fields(_Everything()) | analyses.root_fields(_Everything()))


def _built(fields: Mapping[str, Any]) -> strawberry.Schema:
    return _Schema(
        strawberry.type(type("Query", (), dict(fields)), description=ABOUT),
        extensions=[_Limited, lambda: ValidationCache(maxsize=64)],
        execution_context_class=_Executor,
    )


@lru_cache(maxsize=64)
def _part(parents: frozenset[str], of_analyses: frozenset[str]) -> strawberry.Schema | None:
    fields = views.root_fields(parents) | (analyses.root_fields(of_analyses) if of_analyses else {})
    return _built(fields) if fields else None


def _part_for(query: str) -> strawberry.Schema | None:
    """The part of the schema that a query names, since the whole takes half a second to build.

    None if the whole is built already, or is needed, as it is for introspection.
    """
    with suppress(GraphQLError):
        asked = limits.parse(query)
        if not (schema.cache_info().currsize or asked.parents & {"__schema", "__type"}):
            return _part(asked.parents, _analyses_in(asked))
    return None


def _analyses_in(query: limits.Query) -> frozenset[str]:
    others = query.roots.difference(map(to_camel_case, catalog.views()))
    return frozenset(name for name in others if not name.startswith("__"))


def runs_analyses(query: str) -> bool:
    """Whether a query asks for more than views, and so may compute in Python, which nothing can interrupt."""
    try:
        return bool(_analyses_in(limits.parse(query)))
    except GraphQLError:
        return False


def execute(
    snapshot: Snapshot,
    query: str,
    variables: Mapping[str, Any] | None = None,
    operation: str | None = None,
    *,
    served: bool = False,
) -> dict[str, Any]:
    """The response, as GraphQL's JSON has it. Unexpected errors are logged, and masked in the response.

    `served` masks the messages that are for the store's owner too. Raises Overdue after a deadline.
    """

    def run(tried: strawberry.Schema) -> ExecutionResult:
        return tried.execute_sync(
            query or " ",  # Strawberry raises for an empty query, but reports a blank one
            dict(variables or {}),
            Request(snapshot),
            operation_name=operation,
            allowed_operation_types=[OperationType.QUERY],
        )

    try:
        part = _part_for(query)
        result = run(part or schema())
        if part and any(error.original_error is None for error in result.errors or ()):
            result = run(schema())  # the query is invalid, and the error should suggest from every field
    except InvalidOperationTypeError:
        return refusal("The API is read-only: it has queries, and no mutations or subscriptions.")
    except CannotGetOperationTypeError:
        return refusal(f"There is no operation called {operation!r}." if operation else "There is no query.")
    deadline.check()
    errors = [
        _formatted(error, snapshot.folder if served else None)
        for error in (result.errors or ())[:MOST_ERRORS]
    ]
    return {"data": result.data, **({"errors": errors} if errors else {})}


def refusal(message: str) -> dict[str, Any]:
    """The response to a request that was not run."""
    return {"data": None, "errors": [{"message": message}]}


def _formatted(error: GraphQLError, private: Path | None) -> dict[str, Any]:
    cause = error.original_error
    if cause is None or isinstance(cause, GraphQLError):
        is_of_page = re.fullmatch(r"Cannot query field '\w+' on type '\w+Connection'\.", error.message)
        hint = " The rows are under `nodes`, as in { nodes { … } }." if is_of_page else ""
        return {**error.formatted, "message": error.message + hint}
    return {**error.formatted, "message": explain(cause, private)}
