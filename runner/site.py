"""The public server. It has the page and four routes, and nothing that an analyst would ask."""

import asyncio
import logging
import sqlite3
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np
from msgspec import Meta, Struct
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from . import headphones, limits, recruiting
from .clerk import Clerk, Work
from .limits import Allowance, network
from .material import Sounds, as_wav
from .sitting import Sittings
from .steps import Answer, Refused, require

log = logging.getLogger(__name__)

T = TypeVar("T")

PAGE = Path(__file__).with_name("page")
MOST_BODY_BYTES = 256_000
BODY_SECONDS = 30
MOST_ANSWERS = 50
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",  # the address may hold a recruiter's id
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

Secret = Annotated[str, Meta(pattern=r"^[0-9a-f]{32}$")]


class Joining(Struct, forbid_unknown_fields=True):
    """The browser makes up its own secret, so joining twice after a lost reply is joining once."""

    token: Secret
    tab: Secret
    recruit: Annotated[str, Meta(max_length=200)] = ""
    consents: bool = False


class Sending(Struct, forbid_unknown_fields=True):
    token: Secret
    tab: Secret
    answers: Annotated[list[Answer], Meta(max_length=MOST_ANSWERS)]


def create_site(sittings: Sittings, sounds: Sounds, clerk: Clerk, name: str) -> Starlette:
    """The ASGI application. A browser keeps its listener under the `name`, which must tell nothing."""
    site = _Site(sittings, sounds, clerk, name)
    refusals: dict[Any, Callable[[Request, Any], Response | Awaitable[Response]]] = {
        Refused: lambda _, error: _json({"refused": error.reason}, error.status),
        sqlite3.Error: _cannot_store,
        ClientDisconnect: lambda *_: Response(status_code=400),
        TimeoutError: lambda *_: Response(status_code=408),
    }
    return Starlette(
        routes=[
            Route("/api/study", site.study),
            Route("/api/join", site.join, methods=["POST"]),
            Route("/api/answers", site.answers, methods=["POST"]),
            Route("/api/sound/{step:int}/{place:int}", site.sound),
            Mount("/", StaticFiles(directory=PAGE, html=True)),
        ],
        middleware=[Middleware(_Headers)],
        exception_handlers=refusals,
    )


class _Site:
    def __init__(self, sittings: Sittings, sounds: Sounds, clerk: Clerk, name: str) -> None:
        self._sittings, self._sounds, self._clerk = sittings, sounds, clerk
        protocol = sittings.protocol
        self._study = {
            "name": name,
            "preview": sittings.preview,
            "language": protocol.language,
            "title": protocol.title,
            "texts": protocol.texts | ({"finished": protocol.texts["preview"]} if sittings.preview else {}),
            "restarts": sittings.preview or protocol.recruiting.shared_computer,
            "parameter": protocol.recruiting.id_parameter
            or (recruiting.LINK_PARAMETER if protocol.recruiting.personal_links else None),
        }
        self._gain = 10 ** (sounds.level / 20)
        self._noise = as_wav(self._gain * headphones.volume_noise(), headphones.RATE)
        self._by_address = Allowance(*limits.BY_ADDRESS)
        self._by_listener = Allowance(*limits.BY_LISTENER)
        self._newcomers = Allowance(*limits.NEWCOMERS)

    async def study(self, request: Request) -> Response:
        self._by_address.spend(_address(request))
        return _json(self._study)

    async def join(self, request: Request) -> Response:
        asked = await self._read(request, Joining)
        if asked.consents:
            self._newcomers.spend(_address(request))
        return _json(
            await self._do(
                lambda inbox: self._sittings.join(
                    inbox, asked.token, asked.tab, asked.recruit, asked.consents
                )
            )
        )

    async def answers(self, request: Request) -> Response:
        sent = await self._read(request, Sending)
        self._by_listener.spend(sent.token)
        return _json(
            await self._do(lambda inbox: self._sittings.take(inbox, sent.token, sent.tab, sent.answers))
        )

    async def sound(self, request: Request) -> Response:
        token, place = request.headers.get("X-Listener", "")[:32], request.path_params["place"]
        self._by_address.spend(_address(request))
        self._by_listener.spend(token)
        step = await self._do(lambda inbox: self._sittings.step(inbox, token, request.path_params["step"]))
        if step.kind == "volume":
            return Response(self._noise, media_type="audio/wav")
        if place >= len(step.sounds):
            raise Refused("failed", 404)
        if step.kind == "headphones":
            samples = headphones.CHECKS[step.name].sound(step.sounds[place], np.random.default_rng())
            return Response(as_wav(self._gain * samples, headphones.RATE), media_type="audio/wav")
        return Response(self._sounds.wav(step.sounds[place]), media_type="audio/wav")

    async def _read(self, request: Request, kind: type[T]) -> T:
        self._by_address.spend(_address(request))
        # Another site's page cannot send this type without asking first, which is never granted.
        require(request.headers.get("Content-Type") == "application/json")
        body = bytearray()
        async with asyncio.timeout(BODY_SECONDS):
            async for part in request.stream():
                body += part
                if len(body) > MOST_BODY_BYTES:
                    raise Refused("failed", 413)
        try:
            return msgspec.json.decode(body, type=kind)
        except (msgspec.DecodeError, UnicodeError):
            raise Refused("failed", 400) from None

    async def _do(self, work: Work[T]) -> T:
        return await asyncio.wrap_future(self._clerk.submit(work))


class _Headers:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await self._app(scope, receive, with_headers)


def _address(request: Request) -> str:
    return network(request.client.host if request.client else "")


def _json(value: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def _cannot_store(_: Request, error: Exception) -> Response:
    log.warning(f"The inbox cannot be written, so browsers are keeping their answers: {error}.")
    return Response(status_code=503)
