"""Stores of real speech, which are slow to make and so are made once for a whole run."""

import os
import shutil
import sys

import pytest
from commands import Commands
from filelock import FileLock
from synthetic_speech import write_corpus


@pytest.fixture(autouse=True)
def _inert_speechbrain_aliases():
    """Hypothesis asks every module for its file, at which SpeechBrain's old module names try to import."""
    if lazy := sys.modules.get("speechbrain.utils.importutils"):
        lazy.LazyModule.__file__ = None


@pytest.fixture(scope="session")
def speechocean_store(tmp_path_factory, test_data, ecapa_folder):
    """Corpus `so762` with `ecapa` and `phonetic` vectors. To write to it, ask for `speechocean` instead."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "speechocean"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            earwitness = Commands(folder.with_suffix(".partial"))
            earwitness("ingest", "corpus", test_data / "speech/speechocean762", "--corpus", "so762")
            earwitness("embed", "--corpus", "so762", "--model", "phonetic")
            earwitness("embed", "--corpus", "so762", "--model", ecapa_folder, "--name", "ecapa")
            earwitness.folder.rename(folder)
    return Commands(folder)


@pytest.fixture
def speechocean(speechocean_store, tmp_path):
    """A test's own copy of `speechocean_store`."""
    return Commands(shutil.copytree(speechocean_store.folder, tmp_path / "speechocean"))


@pytest.fixture
def small_corpus(earwitness, tmp_path):
    """The folder of corpus `c`, ingested: three simulated speakers with two files each."""
    folder = write_corpus(tmp_path / "audio")
    earwitness("ingest", "corpus", folder, "--corpus", "c")
    return folder
