"""Matrices, wide tables, nested JSON, and tables as R and pandas write them."""

import json

import numpy as np
import pandas as pd
import pytest
from saved_files import read

from earwitness.ingest.readers.vectors import read_vector_file
from earwitness.store.errors import UserError

NAMES = ["ann_1.wav", "ann_2.wav", "bea_1.wav", "bea_2.wav"]
MATRIX = pd.DataFrame([[100, 10, 20, 5], [10, 100, 15, 12], [20, 15, 100, 8], [5, 12, 8, 100]], NAMES, NAMES)
UPPER = [(a, b, MATRIX.loc[a, b]) for i, a in enumerate(NAMES) for b in NAMES[i + 1 :]]


def scores(tmp_path, content):
    return read(tmp_path, content, "scores").frame.select("stimulus_a", "stimulus_b", "score").rows()


@pytest.mark.parametrize(
    "content",
    [
        MATRIX.to_csv(),
        MATRIX.to_csv(quoting=1),
        MATRIX.to_csv(index_label="file", sep=";"),
        MATRIX.to_csv(index_label=False, sep=" ", quoting=2),
        MATRIX.where(np.triu(np.ones((4, 4)), 1) > 0).to_csv(na_rep="NA"),
        MATRIX.astype(float).mask(np.tri(4, k=-1) > 0, MATRIX + 1e-5).to_csv(),
        "PLDA scores\n\n" + MATRIX.rename(columns=str.upper).to_csv() + "Total,135,137,143,125\n",
    ],
    ids=["pandas", "VOCALISE", "named corner", "write.table", "one triangle", "rounding", "edited"],
)
def test_a_symmetric_matrix_gives_each_pair_once(tmp_path, content):
    assert scores(tmp_path, content) == UPPER


def test_a_matrix_keeps_both_orders_where_they_differ_and_may_be_oblong(tmp_path):
    assert scores(tmp_path, ",X1.a,b\n1-a,9,0.5\nb,0.7,9\n") == [("1-a", "b", 0.5), ("b", "1-a", 0.7)]
    assert scores(tmp_path, ",x,y\nann,1,2\n") == [("ann", "x", 1), ("ann", "y", 2)]
    assert scores(tmp_path, ",2,1\n1,5,0\n2,0,5\n") == [("1", "2", 5)]


def test_a_short_list_of_all_pairs_is_no_matrix(tmp_path):
    assert scores(tmp_path, "a b 0.1\na c 0.2\nb c 0.3\n") == [
        ("a", "b", 0.1),
        ("a", "c", 0.2),
        ("b", "c", 0.3),
    ]


def test_a_faulty_cell_of_a_matrix_is_named(tmp_path):
    with pytest.raises(UserError, match=r"line 3.*'#DIV/0!' is not a finite number"):
        scores(tmp_path, ",x,y\nann,1,2\nbea,#DIV/0!,3\n")


def test_a_matrix_loads_as_it_is_to_its_error_rate(earwitness, tmp_path):
    MATRIX.to_csv(tmp_path / "m.csv")
    assert "matrix of scores" in earwitness("inspect", tmp_path / "m.csv").out
    load = ("ingest", "scores", tmp_path / "m.csv", "--study", "s", "--system", "x")
    earwitness(*load, "--pattern", "(?P<speaker>[a-z]+)_")
    (row,) = earwitness.sql("SELECT targets, nontargets, eer FROM system_performance")
    assert row == {"targets": 2, "nontargets": 4, "eer": 0.75}


@pytest.mark.parametrize(
    "content",
    [
        ",listener,age\n0,p1,21\n1,p2,NA\n",
        '"","listener","age"\n"1","p1",21\n"2","p2",NA\n',
        '"listener" "age"\n"1" "p1" 21\n"2" "p2" NA\n',
        "listener\tage\n1\tp1\t21\n2\tp2\tNA\n",
        "Unnamed: 0,listener,age\n0,p1,21\n1,p2,\n",
        ",age\np1,21\np2,\n",
    ],
)
def test_row_names_from_r_and_pandas_shift_no_value(tmp_path, content):
    frame = read(tmp_path, content, "listeners").frame.drop("_file", "_line")
    assert frame.to_dicts() == [{"listener": "p1", "age": "21"}, {"listener": "p2", "age": None}]


def test_a_nameless_column_of_numbers_is_a_key_only_where_a_mapping_says_so(tmp_path):
    content = ",pitch,tempo\n1,210,4.5\n2,190,5.1\n3,120,4.9\n"
    with pytest.raises(UserError, match="no column 'speaker'"):
        read(tmp_path, content, "speakers")
    frame = read(tmp_path, content, "measurements", mapping='columns.speaker = "#1"').frame
    assert frame.select("speaker", "pitch").rows() == [("1", 210), ("2", 190), ("3", 120)]


@pytest.mark.parametrize("lineup", ["['a', 'b, c']", 'c(""a"", ""b, c"")', "a | b, c"])
def test_a_lineup_may_be_a_list_and_its_answer_a_voice_s_name(tmp_path, lineup):
    content = f'listener,probe,lineup,response\np1,x,"{lineup}",a\np2,x,0024|0025,0024\np3,x,a|b,02\n'
    frame = read(tmp_path, content).frame
    assert (frame["lineup"][0], frame["response"].to_list()) == ("a|b, c", ["a", "0024", "2"])


WIDE = "file,sex,P1,P2,P3\na.wav,f,1,x,1\nb.wav,f,1,y,\nc.wav,m,2,y,1\n"
SORT = 'columns = { trial = "(file)", stimulus = "file", listener = "(column)", group = "(cell)" }\n'


def test_stacked_columns_read_as_a_repeat_for_each_does(tmp_path):
    columns = ["listener", "trial", "stimulus", "group"]
    stacked = read(tmp_path, WIDE, mapping=f'stack = "P*"\n{SORT}')
    each = "".join(f'[[repeat]]\nlistener = {{ value = "P{i}" }}\ngroup = "P{i}"\n' for i in (1, 2, 3))
    repeated = read(tmp_path, WIDE, mapping=f'columns = {{ trial = "(file)", stimulus = "file" }}\n{each}')
    assert stacked.frame.select(columns).rows() == repeated.frame.select(columns).rows()
    assert stacked.frame.filter(listener="P2")["group"].to_list() == ["x", "y", "y"]
    assert (stacked.ignored_columns, stacked.left_out) == (("sex",), {"question not answered": 1})
    with pytest.raises(UserError, match="`stack` picks no column"):
        read(tmp_path, WIDE, mapping=f'stack = "Q*"\n{SORT}')


def test_groups_that_are_named_like_the_listeners_are_no_second_header(tmp_path):
    frame = read(tmp_path, "file,A,B,C\na,A,A,A\nb,A,B,C\nc,B,B,A\n", mapping=f'stack = "*"\n{SORT}').frame
    assert "".join(frame["group"]) == "AAAABCBBA"


def test_the_starter_mapping_loads_a_wide_sort(earwitness, tmp_path):
    (tmp_path / "t.csv").write_text("file,P1,P2,P3\na.wav,1,x,1\nb.wav,1,y,2\nc.wav,2,y,1\n")
    (tmp_path / "m.toml").write_text(earwitness("inspect", tmp_path / "t.csv").out, encoding="utf-8")
    earwitness("ingest", "responses", tmp_path / "t.csv", "--study", "s", "--mapping", tmp_path / "m.toml")
    assert earwitness.sql("SELECT count(DISTINCT listener) AS n, count(*) AS placed FROM placements") == [
        {"n": 3, "placed": 9}
    ]


TRIALS = [{"trial": "t1", "response": "same"}, {"trial": "t2", "response": "different"}]


@pytest.mark.parametrize(
    ("content", "mapping"),
    [
        ({"ok": True, "result": {"rows": [{"listener": "p1", **each} for each in TRIALS]}}, None),
        ({"listener": "p1", "log": [{"event": "start"}], "trials": TRIALS}, None),
        (
            {"people": [{"id": "p1", "trials": TRIALS}]},
            'columns = { listener = "people.id", trial = "people.trials.trial", response = "response" }',
        ),
        ({"listener": "p1", "practice": TRIALS[:1], "main": TRIALS}, 'rows = "main"'),
    ],
)
def test_rows_nested_in_json_are_found_with_the_fields_around_them(tmp_path, content, mapping):
    frame = read(tmp_path, json.dumps(content), name="t.json", mapping=mapping).frame
    assert frame.select("listener", "trial", "response").rows() == [
        ("p1", "t1", "same"),
        ("p1", "t2", "different"),
    ]


def test_a_list_that_only_describes_a_row_does_not_multiply_it(tmp_path):
    row = {"listener": "p1", **TRIALS[0], "heard": [{"speaker": "ann"}, {"speaker": "bea"}]}
    assert read(tmp_path, json.dumps([row]), name="t.json").frame.height == 1


def test_records_that_lack_the_list_are_counted(tmp_path):
    records = [{"listener": "p1", "trials": TRIALS}, {"listener": "p2", "consent": False}]
    rows = read(tmp_path, "\n".join(map(json.dumps, records)), name="results.txt")
    assert (rows.frame.height, rows.left_out) == (2, {"a record without 'trials'": 1})


def test_of_two_lists_that_fit_neither_is_guessed(tmp_path):
    content = json.dumps({"listener": "p1", "practice": TRIALS, "main": TRIALS})
    with pytest.raises(UserError, match="several lists that fit: 'practice', 'main'"):
        read(tmp_path, content, name="t.json")
    with pytest.raises(UserError, match="Did you mean 'main'"):
        read(tmp_path, content, name="t.json", mapping='rows = "mian"')


def test_one_mapping_serves_tables_that_each_have_a_part_of_its_columns(tmp_path):
    mapping = """
        drop.block = "practice"
        listener.age = "Age"
        [columns]
        listener = "who"
        trial = "n"
        stimulus_a = "model"
        stimulus_b = "segment"
        truth = "type"
        response = "key"
        score = "LLR"
    """
    for kind, content, column, value in (
        ("trials", "n,model,segment,type\n1,m,s,target\n", "truth", "same"),
        ("scores", "model,segment,LLR\nm,s,3\n", "score", 3),
        ("responses", "who,n,key,block\np,1,same,main\np,1,diff,practice\n", "response", "same"),
        ("listeners", "who,Age\np,30\n", "age", "30"),
    ):
        assert read(tmp_path, content, kind, mapping=mapping).frame[column].item() == value
    with pytest.raises(UserError, match=r"no column 'Age'\. Did you mean 'Ages'"):
        read(tmp_path, "who,n,key,block,Ages\np,1,same,main,30\n", mapping=mapping)
    with pytest.raises(UserError, match="no column 'type'"):
        read(tmp_path, "who,n,model,segment,key,block\np,1,m,s,same,main\n", mapping=mapping)


def vmf(*sessions):
    entries = "".join(
        f'<VoiceModelFile SessionFileName="{name}.xmlsession">'
        f"<VoiceModel>{numbers}</VoiceModel></VoiceModelFile>"
        for name, numbers in sessions
    )
    return f'<?xml version="1.0" encoding="utf-8"?>\n<VoiceModelRoot>{entries}</VoiceModelRoot>'


def vectors(tmp_path, name, content, model="x"):
    (tmp_path / name).write_text(content)
    (block,) = read_vector_file(tmp_path / name, None, model)
    return block.keys.to_list(), block.vectors.tolist()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("v.csv", "utterance,f0,emb0,emb2,emb1\nann.wav,210,0.5,2,-1.25\n"),
        ("v.csv", ",0,1,2\nann.wav,0.5,-1.25,2\n"),
        ("v.csv", '"";"V1";"V2";"V3"\n"ann.wav";0,5;-1,25;2\n'),
        ("v.tsv", "ann.wav\t0.5\t-1.25\t2\n"),
        ("v.csv", 'name,embedding\nann.wav,"[ 0.5  -1.25\n  2. ]"\n'),
        ("v.jsonl", '{"key": "ann.wav", "vector": [0.5, -1.25, 2]}'),
        ("ann.wav.vmf", vmf(("2019", "0.5,-1.25,2"))),
        ("ann.wav.vmf", vmf(("2019-ivector", "1,1,1"), ("2021-XVector", "0.5,-1.25,2"))),
    ],
)
def test_vectors_are_read_from_tables_and_from_vocalise(tmp_path, name, content):
    assert vectors(tmp_path, name, content) == (["ann.wav"], [[0.5, -1.25, 2]])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.vmf", vmf(("2019-XVector", "1,2"), ("2021-XVector", "3,4")), "several VOCALISE sessions"),
        ("a.vmf", vmf(("2019", "1,2"))[:-9], "cut off"),
        ("v.csv", "key,x0,x1\na,1,\n", "holds NaN"),
        ("v.csv", 'key,vector\na,"[0.1 ... 0.2]"\n', "is not a list of as many numbers"),
        ("v.pkl", "\x00", "a Python pickle"),
    ],
)
def test_doubtful_vectors_are_refused(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        vectors(tmp_path, name, content)
