import os
import signal
import socket
import subprocess
import sys

import httpx
import pytest
from served import client

from earwitness.api import connect

TOKEN = "correct-horse-battery-staple"
QUERY = {"query": "{ studies { nodes { name } } }"}
PATHS = ["/", "/graphql", "/audio/1", "/nowhere"]


@pytest.fixture(scope="module")
def local(pilot):
    with client(pilot.folder) as opened:
        yield opened


@pytest.fixture(scope="module")
def guarded(pilot):
    with client(pilot.folder, TOKEN) as opened:
        yield opened


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "localhost"},
        {"host": "LOCALHOST:9001"},
        {"host": "127.0.0.1:8000"},
        {"host": "[::1]:8000"},
        {"origin": "http://localhost:8000", "sec-fetch-site": "same-origin"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"},
    ],
)
def test_this_machine_gets_an_answer(local, headers):
    response = local.get("/graphql", params=QUERY, headers=headers)
    assert response.json() == {"data": {"studies": {"nodes": [{"name": "pilot"}]}}}
    assert "access-control-allow-origin" not in response.headers
    assert response.headers["cross-origin-resource-policy"] == "same-origin"


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.example"},
        {"host": "localhost.other.example"},
        {"host": "127.0.0.1.other.example"},
        {"host": ""},
        {"origin": "https://other.example"},
        {"origin": "http://localhost:3000"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "audio"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"},
    ],
)
def test_another_host_or_origin_is_refused(local, path, headers):
    response = local.get(path, params=QUERY, headers=headers)
    assert response.status_code == 403
    assert "pilot" not in response.text


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize(
    "offered", ["", "Bearer", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}x", "Basic ?=", TOKEN]
)
def test_with_a_token_every_path_asks_for_it(guarded, path, offered):
    response = guarded.get(path, params={**QUERY, "token": TOKEN}, headers={"authorization": offered})
    assert response.status_code == 401
    assert response.headers["www-authenticate"].startswith("Basic ")
    assert "pilot" not in response.text


def test_the_token_works_as_a_bearer_or_a_password_under_any_name_but_not_from_another_origin(guarded):
    bearer = {"authorization": f"Bearer {TOKEN}", "host": "lab.example"}
    assert "pilot" in guarded.post("/graphql", json=QUERY, headers=bearer).text
    assert "pilot" in guarded.post("/graphql", json=QUERY, auth=("anyone", TOKEN)).text
    assert guarded.post("/graphql", json=QUERY, headers=bearer | {"origin": "https://lab.example"}).is_success
    elsewhere = bearer | {"origin": "https://other.example"}
    assert guarded.post("/graphql", json=QUERY, headers=elsewhere).status_code == 403


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1"])
def test_another_address_without_a_token_is_refused_before_any_socket_opens(pilot, monkeypatch, host):
    monkeypatch.delenv("EARWITNESS_TOKEN", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it opened a socket"))
    assert "needs a token" in pilot("serve", "--host", host, fails=True).err


@pytest.mark.parametrize("weak", ["", "\n", "hunter2", "two words and then some more"])
def test_a_weak_token_is_refused_and_not_shown(pilot, tmp_path, weak):
    (tmp_path / "token").write_text(weak)
    message = pilot("serve", "--port", "0", "--token-file", tmp_path / "token", fails=True).err
    assert "16 or more" in message
    assert not weak.strip() or weak not in message


def test_a_port_in_use_is_named(pilot):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in pilot("serve", "--port", taken.getsockname()[1], fails=True).err


@pytest.mark.slow
def test_the_command_serves_on_loopback_logs_no_token_and_stops_at_ctrl_c(pilot):
    command = [sys.executable, "-m", "earwitness.cli", "serve", "--port", "0", "--store", pilot.folder]
    environment = os.environ | {"EARWITNESS_TOKEN": TOKEN}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            address = server.stdout.readline().split()[-1]
            assert address.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as http:
                assert http.post("graphql", json=QUERY, params={"token": TOKEN}).status_code == 401
                assert "pilot" in http.post("graphql", json=QUERY, auth=("", TOKEN)).text
        finally:
            server.send_signal(signal.SIGINT)
        printed = server.communicate(timeout=60)[0]
    assert server.returncode == 0
    assert TOKEN not in printed
    assert "Traceback" not in printed


def test_a_further_page_gets_its_parameters_and_keeps_the_rules_of_access(pilot):
    pages = {
        "/more": lambda asked: connect(pilot.folder).view("studies", study=asked["study"])["study"].item()
    }
    with client(pilot.folder, TOKEN, pages=pages) as http:
        assert http.get("/more?study=pilot").status_code == 401
        http.headers["authorization"] = f"Bearer {TOKEN}"
        assert http.get("/more?study=pilot").text == "pilot"
        assert http.get("/more?study=other").status_code == 404
