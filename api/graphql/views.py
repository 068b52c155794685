"""A node type, a connection and a root field for each view, made from its description."""

import enum
from collections.abc import Callable, Container, Mapping
from inspect import Parameter, Signature
from typing import Annotated, Any

import strawberry
from strawberry.utils.str_converters import to_camel_case

from ...store.snapshot import catalog
from ...store.snapshot.catalog import Link, View
from ..questions import OPTIONS, Question
from . import paging
from .rows import GROUPS, describe

# Columns that name an entity, with the entity's view and the columns that may hold its scope.
_ENTITIES = {
    "listener": ("listeners", ("study",)),
    "speaker": ("speakers", ("corpus",)),
    "speaker_a": ("speakers", ("corpus_a", "corpus")),
    "speaker_b": ("speakers", ("corpus_b", "corpus")),
    "utterance": ("utterances", ("corpus",)),
    "stimulus": ("utterances", ("corpus",)),
    "stimulus_a": ("utterances", ("corpus_a",)),
    "stimulus_b": ("utterances", ("corpus_b",)),
    "probe": ("utterances", ("corpus_a",)),
}

_First = Annotated[int, strawberry.argument(description=f"The page's size, up to {paging.LARGEST_PAGE:,}.")]
_After = Annotated[str | None, strawberry.argument(description="The `endCursor` of the page before.")]


def root_fields(wanted: Container[str]) -> dict[str, Any]:
    """A root field for each view whose name in GraphQL is `wanted`, with the links that are."""
    roots = [view for view in catalog.views().values() if to_camel_case(view.name) in wanted]
    views, linked, waiting = {}, {}, list(roots)
    while waiting:
        if (view := waiting.pop()).name not in views:
            views[view.name] = view
            linked[view.name] = {own: to for own, to in _links(view).items() if to_camel_case(own) in wanted}
            waiting += [catalog.view(link.view) for link in linked[view.name].values()]
    nodes = {name: type(view.node or name.title().replace("_", ""), (), {}) for name, view in views.items()}
    pages = {name: paging.connection_type(node) for name, node in nodes.items()}
    for name, view in views.items():
        describe(
            nodes[name],
            view.about,
            [
                *(column for column in view.columns.values() if column.name not in _links(view)),
                *([GROUPS] if view.by else []),
            ],
            view.rename,
            {f"to_{own}": _link_field(own, link, nodes, pages) for own, link in linked[name].items()},
        )
    return {view.name: _root_field(view, nodes[view.name], pages[view.name]) for view in roots}


def _links(view: View) -> dict[str, Link]:
    links = {}
    for name, (target, scopes) in _ENTITIES.items():
        scope = next((scope for scope in scopes if scope in view.columns), None)
        if scope and name in view.columns and target != view.name:
            links[name] = Link(target, dict(zip(catalog.view(target).keys, (scope, name), strict=False)))
    return links | dict(view.links)


def _link_field(name: str, link: Link, nodes: Mapping[str, type], pages: Mapping[str, type]) -> Any:
    def one(root: Any, info: strawberry.Info) -> Any:
        return next(iter(paging.linked_page(info.context, root, link, 1, None).nodes), None)

    def many(
        root: Any, info: strawberry.Info, first: _First = paging.LINKED_PAGE, after: _After = None
    ) -> Any:
        return paging.linked_page(info.context, root, link, first, after)

    if link.many:
        resolver, kind, about = many, pages[link.view], f"Its rows of `{to_camel_case(link.view)}`."
    else:
        resolver, kind, about = one, nodes[link.view] | None, f"The {name.replace('_', ' ')}, in full."
    return strawberry.field(
        resolver, name=to_camel_case(name), graphql_type=kind, description=about, metadata={"link": link}
    )


def _root_field(view: View, node: type, page: type) -> Any:
    def resolve(info: strawberry.Info, **given: Any) -> paging.Page:
        question = Question(
            view,
            {name: given.get(name) for name in view.keys},
            given.get("where"),
            given.get("subset"),
            given.get("group_by"),
            [choice.value for choice in given.get("order_by") or ()],
        )
        return paging.page(info.context, question, given["first"], given.get("after"))

    kinds = {"float": float, "int": int, "id": strawberry.ID}
    arguments: dict[str, Any] = {
        name: Annotated[
            kinds.get(view.columns[name].kind, str) | None,
            strawberry.argument(description=view.columns[name].about),
        ]
        for name in view.keys
    }
    for name in ("subset", "group_by", "where") if view.by else ("where",):
        arguments[name] = Annotated[list[str] | None, strawberry.argument(description=OPTIONS[name])]
    order = Annotated[
        list[_order_type(view, node)] | None, strawberry.argument(description="How to sort the rows.")
    ]
    arguments |= {"order_by": order, "first": _First, "after": _After}
    _declare(resolve, arguments)
    return strawberry.field(resolve, graphql_type=page, description=view.about)


def _order_type(view: View, node: type) -> Any:
    members = {}
    for column in view.columns.values():
        if column.kind != "attributes":
            name = view.rename.get(column.name, column.name).upper()
            members |= {name: column.name, f"{name}_DESC": f"-{column.name}"}
    about = f"The columns that {node.__name__} rows can be sorted by. Nulls come last."
    order: Any = enum.Enum(f"{node.__name__}Order", members)
    return strawberry.enum(order, description=about)


def _declare(resolver: Callable[..., Any], arguments: Mapping[str, Any]) -> None:
    """Give a resolver that takes keywords the signature from which Strawberry reads its arguments."""
    parameters = [Parameter("info", Parameter.KEYWORD_ONLY, annotation=strawberry.Info)] + [
        Parameter(
            name, Parameter.KEYWORD_ONLY, annotation=kind, default=paging.PAGE if name == "first" else None
        )
        for name, kind in arguments.items()
    ]
    resolver.__dict__["__signature__"] = Signature(parameters)
