"""The listeners' port behind nginx with TLS, as the manual sets it up, and the researcher's page."""

import re
import socket
import sqlite3
import ssl
import subprocess
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import httpx
import pytest
from running import Listener, Server, eventually, in_process
from running_fixtures import installed

from earwitness.runner.limits import NEWCOMERS
from earwitness.store.inbox import INBOX

pytestmark = pytest.mark.slow

MANUAL = Path(__file__).parents[2] / "docs" / "guide" / "running.md"
TEMPORARY = "".join(
    f"{kind}_temp_path temp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
)


def manuals_configuration(folder, upstream):
    """Only its addresses and its certificate's folder are changed. Returns the port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (block,) = re.findall(r"```nginx\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.S)
    for shown, own in (
        ("listen 443", f"listen 127.0.0.1:{port}"),
        ("http://127.0.0.1:8001/", upstream),
        ("/etc/ssl/listen", str(folder)),
    ):
        assert shown in block
        block = block.replace(shown, own)
    frame = "daemon off; master_process off; pid pid; events {}"
    (folder / "nginx.conf").write_text(f"{frame} http {{ {TEMPORARY} {block} }}")
    return port


def test_behind_tls_a_study_works_and_each_address_has_its_own_limit(runnable, tmp_path):
    certify = "req -x509 -newkey rsa:2048 -nodes -keyout privkey.pem -out fullchain.pem -subj /CN=test"
    subject = ("-addext", "subjectAltName=IP:127.0.0.1")
    subprocess.run([installed("openssl"), *certify.split(), *subject], cwd=tmp_path, check=True)
    trusted = ssl.create_default_context(cafile=tmp_path / "fullchain.pem")
    with Server(runnable) as server, ExitStack() as stack:
        address = f"https://127.0.0.1:{manuals_configuration(tmp_path, server.address)}"
        nginx = [installed("nginx"), "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
        stack.callback(stack.enter_context(subprocess.Popen(nginx)).terminate)

        def client_at(own):
            transport = httpx.HTTPTransport(verify=trusted, local_address=own)
            return stack.enter_context(httpx.Client(base_url=address, transport=transport, timeout=60))

        def is_up():
            with suppress(httpx.ConnectError):
                return crowded.get("/main.js").is_success

        crowded, elsewhere = client_at("127.0.0.2"), client_at("127.0.0.3")
        eventually(is_up)
        listener = Listener(crowded)
        assert listener.sound(0, 0).content.startswith(b"RIFF")
        assert listener.go()["status"] == "finished"
        crowded.headers["X-Forwarded-For"] = "127.0.0.3"  # which a visitor cannot choose
        assert any("refused" in Listener(crowded).joined for _ in range(2 * NEWCOMERS[0]))
        assert all("steps" in Listener(elsewhere).joined for _ in range(5))


def test_progress_is_served_to_analysts_alone_with_its_text_escaped(runnable, monkeypatch):
    settings = (
        "questionnaire = [{name = 'age', label = 'Age', required = false}]\nrecruiting.id_parameter = 'PID'"
    )
    with in_process(runnable, settings) as client:
        Listener(client, "personzq").go()
    with closing(sqlite3.connect(runnable.folder / INBOX, isolation_level=None)) as inbox:
        inbox.execute("UPDATE visitor SET list = '<b>'")
    monkeypatch.setenv("EARWITNESS_TOKEN", token := "t" * 20)
    with Server(runnable, command=["serve"]) as server, httpx.Client(trust_env=False, timeout=60) as client:
        assert client.get(f"{server.address}progress").status_code == 401
        page = client.get(f"{server.address}progress", auth=("", token)).text
        assert client.get(f"{server.address}progress?study=other", auth=("", token)).status_code == 404
    for expected in ("1 finished", "personzq", "in full", "&lt;b&gt;", "A questionnaire asked for: age."):
        assert expected in page
    assert "<b>" not in page
