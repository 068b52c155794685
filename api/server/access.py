"""Who may ask: this machine's own users, or whoever has the token, and never another site's page."""

import base64
import hashlib
import hmac
import re
from collections.abc import Callable

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...store.errors import UserError

SHORTEST_TOKEN = 16
MAKE_A_TOKEN = "Make one with: python -c 'import secrets; print(secrets.token_urlsafe())'"

# On any port, since an SSH tunnel may end on another.
_LOOPBACK = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE | re.ASCII)

_EVERY_RESPONSE = {
    "cache-control": "no-store",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
}


def check_token(token: str) -> None:
    """Raises UserError for a token that is easy to guess, or that cannot travel in a header."""
    if len(token) < SHORTEST_TOKEN or not re.fullmatch(r"[!-~]+", token):
        raise UserError(
            f"A token needs {SHORTEST_TOKEN} or more ASCII characters, and no spaces. {MAKE_A_TOKEN}"
        )


class Access:
    """Middleware that lets a request through, or answers it with `refuse(request, status, message)`."""

    def __init__(
        self, app: ASGIApp, token: str | None, refuse: Callable[[Request, int, str], Response]
    ) -> None:
        self._app = app
        self._digest = _digest(token.encode()) if token else None
        self._refuse = refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_EVERY_RESPONSE)
            await send(message)

        app = self._app
        if scope["type"] == "http" and (objection := self._objection(Headers(scope=scope))):
            app = self._refuse(Request(scope), *objection)
            if app.status_code == 401:
                app.headers["www-authenticate"] = 'Basic realm="earwitness: the password is the token"'
        await app(scope, receive, send_guarded)

    def _objection(self, headers: Headers) -> tuple[int, str] | None:
        host = headers.get("host", "").lower()
        # Another site can point its name at 127.0.0.1 (DNS rebinding) and so pass as the same origin.
        # Checking the host stops that. With a token there is no need, since that site lacks it.
        if self._digest is None and not _LOOPBACK.fullmatch(host):
            return 403, "Without a token, this server answers only to localhost, 127.0.0.1 and [::1]."
        if _is_from_another_site(headers, host):
            return 403, "This server does not answer pages of another origin."
        if self._digest and not hmac.compare_digest(_digest(_offered(headers)), self._digest):
            return 401, (
                "This server needs its token: as `Authorization: Bearer TOKEN`, "
                "or in a browser as the password, with any user name."
            )
        return None


def _is_from_another_site(headers: Headers, host: str) -> bool:
    if "origin" in headers:
        return headers["origin"].lower() not in (f"http://{host}", f"https://{host}")
    # An <audio> or <img> element sends no Origin. Following a link is fine: its page learns nothing.
    return (
        headers.get("sec-fetch-site") in ("cross-site", "same-site")
        and headers.get("sec-fetch-dest") != "document"
    )


def _offered(headers: Headers) -> bytes:
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip().encode()
    if scheme.lower() == "basic":
        try:
            return base64.b64decode(credentials).partition(b":")[2]
        except ValueError:
            pass
    return b""


def _digest(token: bytes) -> bytes:
    """Digests are all one length, so comparing them does not reveal the token's."""
    return hashlib.sha256(token).digest()
