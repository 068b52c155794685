"""A real Dask scheduler and two workers, on loopback."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client
from small_models import write_onnx
from synthetic_speech import measurements, speech, stored, vectors, write, write_model

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's file, and the workers' processes."""
    file, processes = tmp_path / "scheduler.json", []

    def start(*arguments):
        common = ["--scheduler-file", file, "--host", "127.0.0.1", "--no-dashboard"]
        common += ["--dashboard-address", "127.0.0.1:0"]
        with (tmp_path / f"{len(processes)}.log").open("w") as log:
            command = [sys.executable, "-m", "dask", *arguments, *common]
            processes.append(subprocess.Popen(command, stderr=log, cwd=tmp_path))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path)
        with Client(scheduler_file=str(file), timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield file, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_worker_killed_midway_loses_nothing_and_stores_nothing_twice(earwitness, tmp_path, cluster):
    file, workers = cluster
    address = json.loads(file.read_text())["address"]
    samples = speech(40)
    for number in range(48):
        write(tmp_path / f"audio/s{number % 4}/{number}.wav", samples[: 640000 - 997 * number])
    earwitness("ingest", "corpus", tmp_path / "audio", "--corpus", "c")
    model = write_model(tmp_path / "remote")

    with ThreadPoolExecutor() as thread:
        run = thread.submit(earwitness, "embed", "--corpus", "c", "--model", model, "--cluster", address)
        while not run.done() and stored(earwitness, "embedding").is_empty():
            time.sleep(0.01)
        workers[0].kill()
        assert 0 < stored(earwitness, "embedding").height < 48, run.result()
        assert "stored 48, already had 0" in run.result(timeout=300).out
    assert stored(earwitness, "embedding")["utterance_id"].n_unique() == 48

    earwitness("embed", "--corpus", "c", "--model", model, "--name", "local")
    remote, local = vectors(earwitness, "remote"), vectors(earwitness, "local")
    assert all(np.allclose(remote[key], local[key], rtol=0, atol=1e-6) for key in local)


def test_results_and_failures_come_back_from_a_cluster(earwitness, small_corpus, cluster, tmp_path):
    embed = (
        "embed",
        "--corpus",
        "c",
        "--model",
        write_onnx(tmp_path / "remote.onnx"),
        "--front-end",
        "wespeaker",
    )
    earwitness(*embed, "--cluster", cluster[0])
    earwitness(*embed, "--name", "local")
    remote, local = vectors(earwitness, "remote"), vectors(earwitness, "local")
    assert len(remote) == 6 and all(np.allclose(remote[key], local[key], atol=1e-5) for key in local)

    write(small_corpus / "s0/silent.wav", np.zeros(16000))
    earwitness("ingest", "corpus", small_corpus, "--corpus", "c")
    outcome = earwitness("measure", "--corpus", "c", "--cluster", cluster[0], fails=True)
    assert "s0/silent: the audio is silent" in outcome.err
    f0 = [measurements(earwitness)[f"s{speaker}/0"]["f0_median"] for speaker in range(3)]
    assert f0 == pytest.approx([100, 130, 160], rel=0.01)


def test_a_mistyped_address_is_explained(earwitness, small_corpus):
    outcome = earwitness("measure", "--corpus", "c", "--cluster", "missing/scheduler.json", fails=True)
    assert "Cannot reach a Dask scheduler" in outcome.err
