"""A store's server: as an ASGI application, and on a free loopback port."""

import threading
from contextlib import contextmanager

from starlette.testclient import TestClient

from earwitness.api import connect
from earwitness.api.server import binding
from earwitness.api.server.app import create_app
from earwitness.ingest.audio import decoding


def client(folder, token=None, time_limit=60, pages=None):
    """To be used in a `with`. It opens no socket."""
    return TestClient(
        create_app(connect(folder), decoding, time_limit, token, pages), base_url="http://localhost:8000"
    )


@contextmanager
def on_loopback(folder, token=None):
    """Yields the server's address."""
    with binding.listen("127.0.0.1", 0, token) as listener:
        server = binding.server(create_app(connect(folder), decoding, 60, token))
        thread = threading.Thread(target=server.run, args=([listener],))
        address = binding.url(listener)
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()
