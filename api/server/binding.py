"""Opening the server's socket, and serving on it."""

import errno
import ipaddress
import socket
import sys
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from ...store.errors import UserError
from .access import MAKE_A_TOKEN, check_token

MOST_CONNECTIONS = 500


def listen(host: str, port: int, token: str | None) -> socket.socket:
    """Raises UserError for a weak token, an address beyond loopback without one, or a port that is taken."""
    if token is not None:
        check_token(token)
    family, address = _resolve(host, port)
    if token is None and not ipaddress.ip_address(address[0]).is_loopback:
        raise UserError(
            f"Other machines could reach {host}, so it needs a token, in EARWITNESS_TOKEN or --token-file. "
            + MAKE_A_TOKEN
        )
    return _open(host, port, family, address)


def bind(host: str, port: int) -> socket.socket:
    """Open a port that needs no token. Raises UserError for an unknown host, or a port that is taken."""
    return _open(host, port, *_resolve(host, port))


def _resolve(host: str, port: int) -> tuple[socket.AddressFamily, Any]:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise UserError(f"{host!r} is not an address or a known host name.") from None
    family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, address


def _open(host: str, port: int, family: socket.AddressFamily, address: Any) -> socket.socket:
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise UserError(f"Port {port} is in use. Choose another with --port.") from None
        raise UserError(f"Cannot listen on {host}, port {port}: {error.strerror}") from None
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url(listener: socket.socket) -> str:
    """Where a browser finds the server."""
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server(app: ASGIApp) -> uvicorn.Server:
    """It logs no requests, because their addresses can hold queries and names."""
    # A quick query releases the interpreter's lock dozens of times. While an analysis runs, it waits one
    # switch interval each time to get the lock back, so the interval is made short.
    sys.setswitchinterval(0.001)
    return uvicorn.Server(
        uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            server_header=False,
            ws="none",
            limit_concurrency=MOST_CONNECTIONS,
            timeout_graceful_shutdown=3,
        )
    )
