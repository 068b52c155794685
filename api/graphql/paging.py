"""Connections: one page of a view's rows, at the root or under a link."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl
import strawberry

from ...store.errors import UserError
from ...store.quoting import quote
from ...store.snapshot import catalog
from ...store.snapshot.catalog import Link
from ..questions import Question
from .request import Request
from .rows import Row, finite, rows

PAGE = 1_000
LINKED_PAGE = 100
LARGEST_PAGE = 10_000


@strawberry.type(description="Where a page lies among all the rows.")
class PageInfo:
    has_next_page: bool = strawberry.field(description="Whether more rows follow.")
    has_previous_page: bool = strawberry.field(description="Whether rows come before.")
    start_cursor: str | None = strawberry.field(description="The cursor of the first row.")
    end_cursor: str | None = strawberry.field(description="Pass this as `after` for the next page.")


@dataclass(frozen=True)
class Page:
    nodes: Any  # Rows, or a list of them
    offset: int
    more: bool
    count: Callable[[], int]  # run only if `totalCount` is selected

    @property
    def page_info(self) -> PageInfo:
        return PageInfo(
            has_next_page=self.more,
            has_previous_page=self.offset > 0,
            start_cursor=_cursor(self.offset + 1) if self.nodes else None,
            end_cursor=_cursor(self.offset + len(self.nodes)) if self.nodes else None,
        )


def connection_type(node: type) -> type:
    """The GraphQL type of a Page of these nodes."""

    def total_count(root: Any) -> int:
        return root.count()

    fields = {
        "__annotations__": {"nodes": list[node], "page_info": PageInfo},
        "nodes": strawberry.field(description="The rows of this page."),
        "page_info": strawberry.field(description="Where this page lies."),
        "total_count": strawberry.field(total_count, description="How many rows there are on all pages."),
    }
    about = f"A page of {node.__name__} rows."
    return strawberry.type(type(f"{node.__name__}Connection", (), fields), description=about)


def page(request: Request, question: Question, first: int, after: str | None) -> Page:
    """Raises UserError for a page that is too large, or a cursor that is not one."""
    snapshot, offset = request.snapshot, _offset(first, after)
    if question.view.by:
        # A statistic costs the same for one page as for all, so all its pages share one cached frame.
        whole = question.answer(snapshot)
        frame, count = whole.slice(offset, first + 1), lambda: whole.height
    else:
        sql = question.rows(snapshot)
        frame = snapshot.cached_frame(f"{sql} ORDER BY {question.order} LIMIT {first + 1} OFFSET {offset}")
        question.check_values(snapshot, frame)
        count = lambda: snapshot.cached_frame(f"SELECT count(*) FROM ({sql})").item()  # noqa: E731
    request.spend(min(frame.height, first))
    return Page(rows(frame.head(first), question.groups), offset, frame.height > first, count)


def linked_page(request: Request, row: Row, link: Link, first: int, after: str | None) -> Page:
    """One row's page of a link. The first call loads the pages of all its siblings."""
    offset, siblings = _offset(first, after), row._siblings
    asked = (link.view, *link.on.items(), first, offset)
    if asked not in siblings.links:
        frame = linked_frame(request, siblings.frame, link, first, offset)
        siblings.links[asked] = _by_parent(frame, link, first, offset)
    nodes, total = siblings.links[asked].get(tuple(getattr(row, name) for name in link.on.values()), ([], 0))
    if link.many:
        # Many rows can share one linked row, so it counts against the limit each time that it is shown.
        request.spend(len(nodes))
    return Page(nodes, offset, total > offset + first, lambda: total)


def linked_frame(
    request: Request, parents: pl.DataFrame, link: Link, first: int, offset: int
) -> pl.DataFrame:
    """The linked rows on each parent's page, with their `_place` from 1 and the parent's `_total`.

    Each parent's first row is included even when it is not on the page, so that an empty page has a total.
    """
    keys = parents.select(pl.col(own).alias(theirs) for theirs, own in link.on.items()).drop_nulls()
    question = Question(
        catalog.view(link.view), {name: keys[name].unique().sort().to_list() or None for name in link.on}
    )
    partition = f"PARTITION BY {', '.join(map(quote, link.on))}"
    most = max(request.rows_left, 0) + 2 * keys.height
    frame = request.snapshot.cached_frame(
        f"SELECT *, row_number() OVER ({partition} ORDER BY {question.order}) AS _place, "
        f"count(*) OVER ({partition}) AS _total FROM ({question.rows(request.snapshot)}) "
        f"QUALIFY _place = 1 OR _place BETWEEN {offset + 1} AND {offset + first} "
        f"ORDER BY _place LIMIT {most + 1 if keys.height else 0}"
    )
    if frame.height > most:
        request.spend(frame.height)
    return finite(frame)


def _by_parent(
    frame: pl.DataFrame, link: Link, first: int, offset: int
) -> dict[tuple[Any, ...], tuple[list[Any], int]]:
    pages: dict[tuple[Any, ...], tuple[list[Any], int]] = {}
    for row in rows(frame):
        nodes, _ = pages.setdefault(tuple(getattr(row, name) for name in link.on), ([], row._total))
        if offset < row._place <= offset + first:
            nodes.append(row)
    return pages


def _cursor(rows_before: int) -> str:
    return base64.urlsafe_b64encode(rows_before.to_bytes(6)).decode()


def _offset(first: int, after: str | None) -> int:
    if not 0 <= first <= LARGEST_PAGE:
        raise UserError(f"`first` must be between 0 and {LARGEST_PAGE:,}. Page on with `after`.")
    if after is None:
        return 0
    try:
        if len(decoded := base64.urlsafe_b64decode(after)) == 6:
            return int.from_bytes(decoded)
    except ValueError:
        pass
    raise UserError("`after` takes the `endCursor` of an earlier page.")
