"""A constant offset cannot be heard, so it changes nothing that earwitness's own analyses give."""

import json

import numpy as np
import polars as pl
import pytest
import soxr
from synthetic_speech import cosine, measurements, speech, stored, vectors, write, write_corpus

from earwitness.store import schema
from earwitness.store.folder import Store

EMBED = ("embed", "--corpus", "c", "--model")


@pytest.mark.lengthy
@pytest.mark.parametrize("rate", [16000, 44100])
def test_an_offset_changes_no_vector_or_measurement(earwitness, tmp_path, rate):
    # Its speech runs to the very end, and it starts with digital silence.
    plain = np.r_[np.zeros(rate // 4), soxr.resample(speech(1), 16000, rate)]
    plain = (plain * 16000).astype(np.int16)
    write(write_corpus(tmp_path / "audio", 2, 1) / "s0/plain.wav", plain, rate)
    write(tmp_path / "audio/s0/offset.wav", plain + 3000, rate)
    earwitness("ingest", "corpus", tmp_path / "audio", "--corpus", "c")
    earwitness(
        "train", "xvector", "--corpus", "c", "--name", "mine", "--epochs", 0, "--channels", 16, "--jobs", 1
    )
    for model in ("phonetic", "mine"):
        earwitness(*EMBED, model, "--jobs", 1)
        found = vectors(earwitness, model)
        assert cosine(found["s0/plain"], found["s0/offset"]) > 0.99999
    earwitness("measure", "--corpus", "c", "--jobs", 1)
    found = measurements(earwitness)
    assert found["s0/offset"] == pytest.approx(found["s0/plain"], abs=0.05)


@pytest.mark.lengthy
def test_vectors_from_before_offsets_were_removed_never_mix_with_new_ones(earwitness, small_corpus):
    earwitness(*EMBED, "phonetic", "--jobs", 1)
    earwitness("design", "all-pairs", "--corpus", "c", "--study", "s")
    model = stored(earwitness, "model")
    earlier = {"features": "mean cepstra, and quartiles of log F0 to F4", "rate": 16000, "window_s": 60}
    with Store.open(earwitness.folder).batch("test") as batch, batch.transaction() as transaction:
        transaction.update(schema.model, model.select("id", preprocessing=pl.lit(json.dumps(earlier))))
    assert "stored 15" in earwitness("score", "--study", "s", "--model", "phonetic").out

    write(small_corpus / "s0/new.wav", speech())
    earwitness("ingest", "corpus", small_corpus, "--corpus", "c")
    earwitness("design", "all-pairs", "--corpus", "c", "--study", "t")
    for command in ((*EMBED, "phonetic"), ("score", "--study", "t", "--model", "phonetic")):
        assert "embed --model phonetic --replace" in earwitness(*command, fails=True).err
    assert len(vectors(earwitness, "phonetic")) == 6

    assert "stored 7, already had 0" in earwitness(*EMBED, "phonetic", "--replace", "--jobs", 1).out
    assert earwitness.sql("FROM scores") == []
    assert "already had 7" in earwitness(*EMBED, "phonetic", "--replace").out


def test_measuring_again_keeps_what_has_no_audio_at_hand(earwitness, small_corpus):
    earwitness("measure", "--corpus", "c", "--jobs", 1)
    before = measurements(earwitness)
    (small_corpus / "s0/0.wav").unlink()
    assert "stored 5, already had 1" in earwitness("measure", "--corpus", "c", "--replace", fails=True).out
    assert measurements(earwitness) == before
