import json
import subprocess
import sys

import numpy as np
import pytest
from synthetic_speech import failures, stored, vectors, write

TRAIN = ("train", "xvector", "--corpus", "c", "--channels", 16, "--epochs", 3, "--jobs", 1, "--name")


@pytest.mark.lengthy
@pytest.mark.parametrize("features", ["mfcc", "formants"])
def test_a_seed_decides_the_network(earwitness, small_corpus, features):
    found = []
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        earwitness(*TRAIN, name, "--seed", seed, "--features", features, "--device", "cpu")
        earwitness("embed", "--corpus", "c", "--model", name)
        found.append(vectors(earwitness, name)["s1/0"])
    assert found[0].shape == (16,)
    assert np.array_equal(found[0], found[1])
    assert not np.allclose(found[0], found[2])


def test_the_store_keeps_the_settings_and_the_speakers(earwitness, small_corpus):
    earwitness(*TRAIN, "mine", "--where", "speaker=s0|s1")
    settings = json.loads(stored(earwitness, "trained")["settings"].item())
    assert (settings["features"], settings["epochs"], settings["where"]) == ("mfcc", 3, ["speaker=s0|s1"])
    earwitness("embed", "--corpus", "c", "--model", "mine")
    earwitness("design", "all-pairs", "--corpus", "c", "--study", "s")
    assert "trained on 2 of these 3 speakers" in earwitness("score", "--study", "s", "--model", "mine").err


def test_a_name_stands_for_one_training(earwitness, small_corpus):
    earwitness(*TRAIN, "mine")
    assert "stored 0, already had 1" in earwitness(*TRAIN, "mine").out
    for arguments in (["mine", "--seed", 1], ["mine", "--where", "speaker!=s0"], ["xvector"]):
        assert "Choose another --name" in earwitness(*TRAIN, *arguments, fails=True).err
    renamed = earwitness("embed", "--corpus", "c", "--model", "mine", "--name", "other", fails=True)
    assert "Leave out --name" in renamed.err


def test_one_speaker_is_too_few(earwitness, small_corpus):
    assert "at least two speakers" in earwitness(*TRAIN, "mine", "--where", "speaker=s0", fails=True).err


def test_a_bad_file_is_recorded_and_training_goes_on(earwitness, small_corpus):
    write(small_corpus / "s9/silent.wav", np.zeros(16000))
    earwitness("ingest", "corpus", small_corpus, "--corpus", "c")
    assert "stored 1," in earwitness(*TRAIN, "mine", fails=True).out
    assert failures(earwitness) == {"s9/silent": "the audio is silent"}
    assert stored(earwitness, "training_speaker").height == 3


@pytest.mark.slow
def test_training_leaves_no_complaint_of_leaks_as_it_exits(earwitness, small_corpus):
    train = ["train", "xvector", "--corpus", "c", "--name", "m", "--epochs", "1", "--channels", "8"]
    command = [sys.executable, "-m", "earwitness.cli", "--store", earwitness.folder, *train]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "Training on" in said and "leaked" not in said
