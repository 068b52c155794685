"""Fetching models, with the hub's real client and a mock hub on this machine."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants
from small_models import write_onnx, write_transformer
from synthetic_speech import write_model

from earwitness.ingest.models.speechbrain import ECAPA, REVISIONS

EMBED = ("embed", "--corpus", "c")


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server
        if "/resolve/" not in self.path:
            return self.send_error(404)
        revision, name = self.path.split("/")[-2:]
        hub.revisions.append(revision)
        if hub.silent:
            hub.closing.wait()
            return None
        if hub.token and self.headers["Authorization"] != f"Bearer {hub.token}":
            return self.send_error(401)
        if not (hub.folder / name).exists():
            return self.send_error(404)
        content = (hub.folder / name).read_bytes()
        self.send_response(200)
        self.send_header("X-Repo-Commit", "b" * 40 if revision == "main" else revision)
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD() or b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.revisions, server.silent, server.token, server.closing = [], False, None, threading.Event()
        server.folder = tmp_path / "served"
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        for name, value in {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": template,
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_TOKEN_PATH": str(tmp_path / "token"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": False,
            "HF_HUB_ETAG_TIMEOUT": 2,
        }.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.delenv("HF_TOKEN", raising=False)
        monkeypatch.setattr("earwitness.ingest.models.registry._latest", {})
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


def write_pickled(folder):
    import torch
    from safetensors.torch import load_file

    weights = write_transformer(folder, "WavLMForXVector") / "model.safetensors"
    torch.save(load_file(weights), folder / "pytorch_model.bin")
    weights.unlink()


@pytest.mark.lengthy
@pytest.mark.parametrize(
    ("model", "revision", "publish"),
    [
        ([ECAPA], REVISIONS[ECAPA], lambda folder: write_model(folder, hub_id=ECAPA)),
        (["lab/voices"], "main", lambda folder: write_model(folder, hub_id="lab/voices")),
        (["lab/wavlm-sv"], "main", write_pickled),
        (["lab/resnet/r.onnx", "--front-end=wespeaker"], "main", lambda at: write_onnx(at / "r.onnx")),
    ],
)
def test_a_model_is_fetched_once_and_then_needs_no_network(
    earwitness, small_corpus, hub, model, revision, publish
):
    publish(hub.folder)
    assert "stored 6" in earwitness(*EMBED, "--model", *model).out
    assert set(hub.revisions) == {revision}
    hub.revisions.clear()
    hub.silent = True
    assert "stored 6" in earwitness(*EMBED, "--model", *model, "--name", "again").out
    assert hub.revisions == []


@pytest.mark.lengthy
def test_a_silent_hub_is_asked_once_and_the_remedy_is_named(earwitness, small_corpus, hub):
    hub.silent = True
    assert "copy the model's files to a folder" in earwitness(*EMBED, fails=True).err
    assert len(hub.revisions) == 1


def test_a_private_model_takes_the_users_token(earwitness, small_corpus, hub, monkeypatch):
    write_model(hub.folder, hub_id="lab/voices")
    hub.token = "hf_made_up"
    assert "set HF_TOKEN" in earwitness(*EMBED, "--model", "lab/voices", fails=True).err
    monkeypatch.setenv("HF_TOKEN", hub.token)
    assert "stored 6" in earwitness(*EMBED, "--model", "lab/voices").out
