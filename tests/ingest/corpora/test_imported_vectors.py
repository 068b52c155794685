import pickle
import struct

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from earwitness.ingest.readers.vectors import read_vector_file
from earwitness.store.errors import UserError

KEYS = ["007", "7", "s1/00001"]
VECTORS = np.array([[1, 0, 0.5], [0, 2, 0], [-1, 1, 0.25]], dtype=np.float32)


def binary_ark(keys=KEYS, vectors=VECTORS, token=b"FV", dtype="<f4"):
    rows = b"\4" + struct.pack("<i", 1) if token.endswith(b"M") else b""
    return b"".join(
        f"{key} ".encode()
        + b"\0B"
        + token
        + b" "
        + rows
        + b"\4"
        + struct.pack("<i", len(v))
        + v.astype(dtype).tobytes()
        for key, v in zip(keys, vectors, strict=True)
    )


def text_ark(keys, vectors):
    return "".join(
        f"{k}  [ {' '.join(map(repr, v.tolist()))} ]\r\n" for k, v in zip(keys, vectors, strict=True)
    ).encode()


def npy(path, keys, vectors):
    np.save(path, vectors[:, None])
    path.with_suffix(".txt").write_text("\n".join(keys), encoding="utf-8")


WRITERS = {
    "float.ark": lambda path, k, v: path.write_bytes(binary_ark(k, v)),
    "double.ark": lambda path, k, v: path.write_bytes(binary_ark(k, v, b"DV", "<f8")),
    "matrix.ark": lambda path, k, v: path.write_bytes(binary_ark(k, v, b"FM")),
    "text.ark": lambda path, k, v: path.write_bytes(text_ark(k, v)),
    "matrix.npy": npy,
    "matrix.npz": lambda path, k, v: np.savez_compressed(path, names=k, embeddings=v),
    "each.npz": lambda path, k, v: np.savez(path, **dict(zip(k, v[:, None], strict=True))),
    "lists.parquet": lambda path, k, v: pl.DataFrame({"utt": k, "x": v.tolist()}).write_parquet(path),
    "wide.parquet": lambda path, k, v: (
        pl.DataFrame(v).with_columns(key=pl.Series(k), seconds=1.5).write_parquet(path)
    ),
}


@pytest.mark.parametrize("name", WRITERS)
@given(
    keys=st.lists(st.text("ab07é/-", min_size=1, max_size=5), min_size=3, max_size=3, unique=True),
    vectors=arrays(np.float32, (3, 4), elements=st.floats(-(2.0**100), 2.0**100, width=32).filter(bool)),
)
def test_every_format_reads_back_exactly(tmp_path, name, keys, vectors):
    WRITERS[name](tmp_path / name, keys, vectors)
    (block,) = read_vector_file(tmp_path / name)
    assert block.keys.to_list() == keys
    np.testing.assert_array_equal(block.vectors, vectors)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.ark", b"", "holds no vectors"),
        ("v.ark", binary_ark()[:-3], "key 's1/00001': the archive is cut off"),
        ("v.ark", b"a  [\n 1 2\n 3 4 ]\n", "not one vector"),
        ("v.ark", b"a [ 1 2 ]\nb [ 1 2 3 ]\n", "'b' has 3 numbers, but 'a' has 2"),
        ("v.ark", b"a [ 1 nan ]\nb [ 0 0 ]\nc [ 1e99 1 ]\n", "'a', 'b', 'c' is all zero, or holds NaN"),
        ("v.scp", b"a gunzip -c v.ark.gz |\n", "never run"),
        ("v.scp", b"a gone/other.ark:2\n", "line 1: there is no archive"),
        ("v.npy", pickle.dumps({"a": [1.0]}), "Pickles are never loaded"),
        ("v.pkl", pickle.dumps({"a b": [1.0]}), "Pickles are never loaded"),
        ("v.npz", b"PK\3\4", "cannot be read"),
        ("v.parquet", b"PAR1", "cannot be read"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        list(read_vector_file(tmp_path / name))


def test_keys_saved_as_python_objects_are_not_unpickled(tmp_path):
    np.savez(tmp_path / "v.npz", keys=np.array(KEYS, dtype=object), vectors=VECTORS)
    with pytest.raises(UserError, match="Pickles are never loaded"):
        list(read_vector_file(tmp_path / "v.npz"))


@pytest.fixture
def load(earwitness, tmp_path):
    def load(kind, content, *options, **how):
        (tmp_path / kind).write_text(content)
        owner = ("--study", "s") if kind == "trials" else ("--model", "m") if kind == "embeddings" else ()
        return earwitness("ingest", kind, tmp_path / kind, "--corpus", "c", *owner, *options, **how)

    load("corpus", "utterance,speaker\na1,a\na2,a\na3,a\na4,a\nb1,b\n")
    return load


def scores(earwitness):
    return [row["score"] for row in earwitness.sql("SELECT score FROM scores ORDER BY stimulus_a")]


@pytest.mark.lengthy
def test_an_enrolment_is_the_plain_mean_of_its_listed_utterances(earwitness, load):
    load("embeddings", "a1 [ 3 0 ]\na2 [ 0 3 ]\na3 [ 0 1 ]\na4 [ 1 0 ]\nb1 [ -5 12 ]\n")
    assert "enrolments: stored 2" in load("enrolments", "a a1 a2 a3\nb b1\n").out
    assert "already had 2" in load("enrolments", "a1\na2\na3\nb1\n").out
    load("trials", "a a4 target\nb a4 nontarget\n")
    earwitness("score", "--study", "s", "--model", "m")
    assert scores(earwitness) == pytest.approx([3 / 5, -5 / 13])

    assert "stored with other utterances" in load("enrolments", "a a1\n", fails=True).err
    assert "1 scores" in load("enrolments", "a a1\n", "--replace").err
    earwitness("score", "--study", "s", "--model", "m")
    assert scores(earwitness) == pytest.approx([1, -5 / 13])

    assert "--replace" in load("embeddings", "b1 [ 0 1 ]\n", fails=True).err
    assert "1 scores" in load("embeddings", "b1 [ 0 1 ]\n", "--replace").err
    assert scores(earwitness) == pytest.approx([1])


def test_wrong_enrolments_are_refused(load):
    assert "by another speaker" in load("enrolments", "a a1 b1\n", fails=True).err
    assert "'a9' is not an utterance" in load("enrolments", "a a1 a9\n", fails=True).err


def test_unknown_keys_and_other_lengths_store_nothing(earwitness, load):
    assert "Did you mean 'a1'" in load("embeddings", "a2 [ 1 0 ]\naa1 [ 1 0 ]\n", fails=True).err
    assert earwitness.sql("SELECT * FROM models") == []
    options = ("--add-unknown", "--pattern", "(?P<speaker>[a-z])")
    assert "stored 2" in load("embeddings", "a1.wav [ 1 0 ]\nz1 [ 1 1 ]\n", *options).out
    assert earwitness.sql("SELECT speaker FROM utterances WHERE utterance = 'z1'") == [{"speaker": "z"}]
    assert "already had 1" in load("embeddings", "a1 [ 1 0 ]\n").out
    assert "vectors of 2 numbers" in load("embeddings", "a2 [ 1 0 0 ]\n", fails=True).err
