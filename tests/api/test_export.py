"""What is exported loads back the same."""

import csv
import shlex
import shutil

import numpy as np
import polars as pl
import pytest
import soundfile
from commands import Commands

from earwitness.store.spreadsheet_text import as_typed

RESPONSES = """listener,sitting,trial,condition,stimulus_a,stimulus_b,probe,lineup,\
lineup_size,target_position,stimulus,group,response,confidence,rt_ms,reason,listener.note
=1+1,,,,007,7,,,,,,,same,5,812.5,,@home
=1+1,,,,007,7,,,,,,,same,5,812.5,,@home
<b>x</b>,late,,noisy,007,NA,,,,,,,different,2,,,
<b>x</b>,,,,7,-b2,,,,,,,,,,timeout,
<b>x</b>,,,,,,007,NA|7,,,,,absent,1,,,
<b>x</b>,,parade,,,,,,6,2,,,2,3,,,
<b>x</b>,,piles,,,,,,,,007,1,,,,,
<b>x</b>,,piles,,,,,,,,7,1,,,,,
<b>x</b>,,piles,,,,,,,,NA,2,,,,,
"""
FILES = {
    "corpus.csv": "utterance,speaker,path,start,end,text,take\n007,a,r.wav,0,0.5,=SUM(A1),01\n"
    "7,a,r.wav,0.5,1,,\nNA,b,,,,,\n-b2,b,,,,,\n",
    "speakers.csv": "speaker,sex,age,home\na,f,31,Hull\nb,m,18-29,\n",
    "responses.csv": RESPONSES,
    "scores.txt": "007 7 0.30000000000000004\nNA 007 -1e-9\n7 -b2 0.125\n",
    "vectors.ark": "007 [ 1 0.1 ]\n7 [ 2 -0.3 ]\nNA [ 0 1 ]\n",
}


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("template")
    earwitness = Commands(tmp_path / "filled")
    soundfile.write(tmp_path / "r.wav", np.sin(np.arange(16000)), 16000)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    earwitness("ingest", "corpus", tmp_path / "corpus.csv", "--corpus", "c")
    earwitness("ingest", "speakers", tmp_path / "speakers.csv", "--corpus", "c")
    study = ("--study", "s", "--corpus", "c")
    earwitness("ingest", "responses", tmp_path / "responses.csv", *study, "--confidence-scale", "1:5")
    earwitness("ingest", "scores", tmp_path / "scores.txt", *study, "--system", "y", "--scale", "llr")
    return tmp_path


@pytest.fixture
def filled(template, tmp_path):
    shutil.copytree(template, tmp_path, dirs_exist_ok=True)
    return Commands(tmp_path / "filled")


def contents(earwitness, view):
    rows = earwitness.sql(
        f"SELECT COLUMNS(lambda c: c NOT LIKE '%\\_id' ESCAPE '\\' AND c <> 'batch') FROM {view}"
    )
    return sorted(map(str, rows))


@pytest.mark.lengthy
@pytest.mark.parametrize("suffix", ["csv", pytest.param("parquet", marks=pytest.mark.slow)])
def test_standard_tables_load_into_another_store_and_add_nothing_to_their_own(filled, tmp_path, suffix):
    other, of_corpus, of_study = Commands(tmp_path / "other"), ("--corpus", "c"), ("--study", "s")
    for name, owner in (
        ("corpus", of_corpus),
        ("speakers", of_corpus),
        ("responses", of_study),
        ("listeners", of_study),
        ("scores", (*of_study, "--system", "y")),
        ("trials", of_study),
    ):
        out = filled("export", "table", name, *owner, "--out", tmp_path / "out" / f"{name}.{suffix}").out
        command = shlex.split(out.partition("To load it: earwitness ")[2])
        assert ": stored 0," in filled(*command).out.splitlines()[-2 if name == "corpus" else -1]
        other(*command, *(of_corpus if name == "responses" else ()))
    for view in (
        "utterances",
        "speakers",
        "listeners",
        "trials",
        "responses",
        "placements",
        "scores",
        "systems",
    ):
        assert contents(other, view) == contents(filled, view)
    assert len(contents(other, "responses")) == 7


def test_all_that_a_response_records_is_written_as_it_was_loaded(earwitness, tmp_path):
    pair = {"stimulus_a": "a", "stimulus_b": "b", "response": "same", "listens_a": "2", "listens_b": "0"}
    lineup = {"probe": "a", "lineup": "b|c", "response": "1", "listens_probe": "1", "listens_lineup": "3|4"}
    rows = [
        pair | {"trial_number": "2", "answered_at": "2024-05-12T10:00:00", "trial.noise": "-5 dB"},
        lineup
        | {"trial_number": "1", "target_position": "0", "suspect_position": "2", "response.hand": "left"},
        {"stimulus_a": "a", "stimulus_b": "c", "response": "same", "truth": "spoof"},
        {"stimulus_a": "b", "stimulus_b": "c", "response": "same", "question": "likeness"},
        *({"trial": "heap", "stimulus": name, "group": "1", "listens": n} for name, n in ("a5", "b6")),
    ]
    given = pl.DataFrame([row | {"listener": "kim"} for row in rows])
    given.write_csv(tmp_path / "given.csv")
    earwitness("ingest", "responses", tmp_path / "given.csv", "--study", "s")
    earwitness("export", "table", "responses", "--study", "s", "--out", tmp_path / "written.csv")
    written = as_typed(pl.read_csv(tmp_path / "written.csv", infer_schema=False)).to_dicts()
    assert len(written) == len(rows)
    assert [row for row in rows if not any(row.items() <= each.items() for each in written)] == []
    again = earwitness("ingest", "responses", tmp_path / "written.csv", "--study", "s")
    assert "responses: stored 0, already had 5," in again.out


def test_text_that_looks_like_a_formula_stays_text_in_a_spreadsheet(filled, tmp_path):
    filled("export", "view", "listeners", "--out", tmp_path / "listeners.csv")
    with (tmp_path / "listeners.csv").open() as file:
        assert [(row["listener"], row["note"]) for row in csv.DictReader(file)] == [
            ("<b>x</b>", ""),
            ("'=1+1", "'@home"),
        ]


@pytest.mark.slow
def test_every_view_and_a_stored_table_can_be_written(filled, tmp_path):
    views = filled.sql(
        "SELECT view_name FROM duckdb_views() WHERE database_name = 's' AND schema_name = 'main'"
    )
    for name in [*(row["view_name"] for row in views), "raw.response"]:
        filled("export", "view", name, "--out", tmp_path / "v.csv", "--overwrite")
        assert pl.read_csv(tmp_path / "v.csv", infer_schema=False).height == len(filled.sql(f"FROM {name}"))
    filled(
        "export",
        "view",
        "responses",
        "--study",
        "s",
        "--where",
        "task=lineup",
        "--out",
        tmp_path / "v.parquet",
    )
    assert pl.read_parquet(tmp_path / "v.parquet")["response"].sort().to_list() == ["2", "absent"]


def test_excluded_listeners_are_written_only_on_request(filled, tmp_path):
    filled("exclude", "<b>x</b>", "--study", "s", "--reason", "no headphones")
    export = ("export", "table", "responses", "--study", "s", "--overwrite", "--out", tmp_path / "r.csv")
    assert "2 rows" in filled(*export).out
    assert "9 rows" in filled(*export, "--with-excluded").out


def test_kaldi_lists_are_aligned_and_load_back(filled, tmp_path):
    out = filled("export", "kaldi", "--study", "s", "--system", "y", "--out", tmp_path / "k").out
    assert "not a pair of known stimuli" in out
    trials, scores = ((tmp_path / "k" / name).read_text().splitlines() for name in ("trials", "scores"))
    assert sorted(trials) == ["007 7 target", "007 NA nontarget", "7 -b2 nontarget"]
    assert [line.split()[:2] for line in trials] == [line.split()[:2] for line in scores]
    filled("ingest", "trials", tmp_path / "k/trials", "--study", "again")
    filled("ingest", "scores", tmp_path / "k/scores", "--study", "again", "--system", "y")
    found = filled.sql("SELECT score FROM trial_scores WHERE study = 'again' ORDER BY stimulus_a, stimulus_b")
    assert [row["score"] for row in found] == [0.30000000000000004, -1e-9, 0.125]


@pytest.mark.parametrize(
    ("name", "loaded"),
    [("v.npz", "v.npz"), ("v.ark", "v.ark"), ("v.ark", "v.scp"), ("v.parquet", "v.parquet")],
)
def test_vectors_load_back_bit_for_bit(filled, tmp_path, name, loaded):
    model = ("--corpus", "c", "--model", "m")
    filled("ingest", "embeddings", tmp_path / "vectors.ark", *model)
    filled("export", "embeddings", *model, "--out", tmp_path / name)
    assert "stored 0, already had 3" in filled("ingest", "embeddings", tmp_path / loaded, *model).out
    if name == "v.npz":
        with np.load(tmp_path / name) as saved:
            assert saved["keys"].tolist() == ["007", "7", "NA"]
            np.testing.assert_array_equal(saved["vectors"], np.float32([[1, 0.1], [2, -0.3], [0, 1]]))


def test_mistakes_are_explained_and_no_file_is_lost(filled, tmp_path):
    for arguments, message in (
        (("view", "speakers", "--out", tmp_path / "speakers.csv"), "add --overwrite"),
        (("view", "speakers", "--out", tmp_path / "s.docx"), "must end in .csv, .tsv or .parquet"),
        (("view", "speaker", "--out", tmp_path / "s.csv"), "Did you mean 'speakers'"),
        (("table", "scores", "--study", "s", "--out", tmp_path / "s.csv"), "--study and --system"),
        (("table", "trials", "--study", "x", "--out", tmp_path / "s.csv"), "no study 'x'"),
    ):
        assert message in filled("export", *arguments, fails=True).err
    assert (tmp_path / "speakers.csv").read_text() == FILES["speakers.csv"]
