"""The routes: `/graphql`, the report and its speakers' pages at `/`, and `/audio/ID`."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import TypeVar

import orjson
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from ...store.errors import UserError
from .. import deadline
from ..connection import Connection
from ..errors import explain
from ..graphql.schema import execute, refusal, runs_analyses, schema
from ..report import audio
from ..snapshot import Snapshot
from . import explorer, graphql_http
from .access import Access
from .lanes import Lane

log = logging.getLogger(__name__)

T = TypeVar("T")
Page = Callable[[Mapping[str, str]], str]  # gives HTML for the parameters of a request

REPORT_TIME_FACTOR = 4  # a report asks some dozens of questions
CATCH_UP_S = 15.0


def create_app(
    connection: Connection,
    decoder: audio.Decoder,
    time_limit: float,
    token: str | None = None,
    pages: Mapping[str, Page] | None = None,
) -> Starlette:
    """The ASGI application. Without a token it must listen on loopback alone, which `listen` sees to.

    `pages` are further ones, by path, under the same rules of access as the report.
    """
    site = _Site(connection, decoder, time_limit)
    return Starlette(
        routes=[
            Route("/", site.report),
            Route("/graphql", site.graphql, methods=["GET", "POST"]),
            Route("/audio/{utterance_id:int}", site.audio),
            *(Route(path, partial(site.page, draw)) for path, draw in (pages or {}).items()),
        ],
        middleware=[Middleware(Access, token, _refuse)],
        exception_handlers={
            HTTPException: _on_refusal,
            ClientDisconnect: lambda *_: Response(status_code=400),
        },
        lifespan=site.running,
    )


class _Site:
    def __init__(self, connection: Connection, decoder: audio.Decoder, time_limit: float) -> None:
        self._connection = connection
        self._decoder = decoder
        self._queries = Lane("queries", 8, time_limit)
        self._analyses = Lane("analyses", 2, time_limit)
        self._reports = Lane("reports", 2, time_limit * REPORT_TIME_FACTOR)
        self._recordings = Lane("recordings", 2, time_limit)
        schema()

    @asynccontextmanager
    async def running(self, _: Starlette) -> AsyncIterator[None]:
        task = asyncio.create_task(self._keep_up())
        yield
        task.cancel()

    async def graphql(self, request: Request) -> Response:
        if request.method != "POST" and "query" not in request.query_params:
            return explorer.page(request.query_params.get("ide"))
        asked = await graphql_http.read(request)

        def answer(snapshot: Snapshot) -> bytes:
            response = execute(snapshot, asked.query, asked.variables, asked.operation, served=True)
            return orjson.dumps(response)

        body = await self._run(self._queries, lambda at: None if runs_analyses(asked.query) else answer(at))
        return Response(body or await self._run(self._analyses, answer), media_type="application/json")

    async def report(self, request: Request) -> Response:
        asked = request.query_params

        def draw(snapshot: Snapshot) -> str:
            from ..report import page  # matplotlib takes a second to import

            studies = snapshot.cached_frame("SELECT name FROM raw.study")["name"]
            name = asked.get("study", studies[0] if len(studies) == 1 and "all" not in asked else None)
            if name is None:
                return page.index(snapshot)
            sounds = "audio/{}".format
            if "speaker" in asked:
                return page.of_speaker(snapshot, name, asked["speaker"], asked.get("corpus"), sounds)
            return snapshot.cached(("report", name), lambda: page.report(snapshot, name, sounds, served=True))

        return HTMLResponse(await self._run(self._reports, draw, 404))

    async def page(self, draw: Page, request: Request) -> Response:
        return HTMLResponse(await self._run(self._reports, lambda _: draw(request.query_params), 404))

    async def audio(self, request: Request) -> Response:
        wanted = request.path_params["utterance_id"]
        sound = await self._run(
            self._recordings, lambda at: audio.flac(at.folder, wanted, self._decoder), 404
        )
        return Response(sound, media_type=audio.MEDIA_TYPE)

    async def _run(self, lane: Lane, work: Callable[[Snapshot], T], mistake: int = 500) -> T:
        """Do the work on the newest snapshot. A UserError gets the status `mistake`, and any other 500."""

        def explained() -> T:
            try:
                return work(self._connection.current_snapshot())
            except Exception as error:
                deadline.check()  # an interrupted query is no fault to log
                status = mistake if isinstance(error, UserError) else 500
                raise HTTPException(status, explain(error, self._connection.folder)) from None

        return await lane.run(explained)

    async def _keep_up(self) -> None:
        """Publish what a stopped or remote writer left unpublished, and let go of a replaced snapshot."""
        while True:
            await asyncio.sleep(CATCH_UP_S)
            try:
                await asyncio.to_thread(self._connection.catch_up)
                await asyncio.to_thread(self._connection.current_snapshot)
            except Exception as error:
                log.warning("The snapshot cannot be brought up to date. %s", error)


def _refuse(request: Request, status: int, message: str) -> Response:
    if request.scope["path"] == "/graphql":
        return JSONResponse(refusal(message), status)
    return PlainTextResponse(message, status)


async def _on_refusal(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    response = _refuse(request, error.status_code, error.detail)
    response.headers.update(error.headers or {})
    return response
