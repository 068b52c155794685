"""The whole schema, and running a query against a snapshot."""

import logging
import pkgutil
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

import strawberry
from graphql import GraphQLError
from strawberry.extensions import MaskErrors
from strawberry.types import ExecutionContext

from ...store.errors import UserError
from ..snapshot import Snapshot
from . import roots, views
from .request import Request

log = logging.getLogger(__name__)


def _is_our_fault(error: GraphQLError) -> bool:
    return error.original_error is not None and not isinstance(error.original_error, UserError | GraphQLError)


class _Schema(strawberry.Schema):
    def process_errors(
        self, errors: list[GraphQLError], execution_context: ExecutionContext | None = None
    ) -> None:
        for error in filter(_is_our_fault, errors):
            log.error("A query failed", exc_info=error.original_error)


@cache
def schema() -> strawberry.Schema:
    """Read-only: it has no mutations. Unexpected errors are logged, and masked in the response."""
    modules = (
        import_module(f"{roots.__name__}.{found.name}") for found in pkgutil.iter_modules(roots.__path__)
    )
    query = type("Query", (views.query_type(), *(module.Query for module in modules)), {})
    return _Schema(
        strawberry.type(query, description="A store's entities, statistics and analyses."),
        extensions=[lambda: MaskErrors(_is_our_fault, "Internal error. The log has the details.")],
    )


def execute(
    snapshot: Snapshot, query: str, variables: Mapping[str, Any] | None = None, operation: str | None = None
) -> dict[str, Any]:
    """The response, as GraphQL's JSON has it."""
    result = schema().execute_sync(query, dict(variables or {}), Request(snapshot), operation_name=operation)
    errors = {"errors": [error.formatted for error in result.errors]} if result.errors else {}
    return {"data": result.data, **errors}
