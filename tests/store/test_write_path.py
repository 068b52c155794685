import json
from contextlib import nullcontext

import polars as pl
import pytest
import sqlalchemy as sa
from hypothesis import given, settings
from hypothesis import strategies as st

from earwitness.store import bulk, schema
from earwitness.store.errors import Contradiction, UserError
from earwitness.store.folder import Store
from earwitness.store.migrations import schema_differences


@pytest.fixture
def store(store_folder):
    return Store.open(store_folder, create=True)


def put_speakers(store, replace=False, **columns):
    with store.batch("test", replace=replace) as batch, batch.transaction() as transaction:
        corpus = transaction.put(schema.corpus, {"name": "c"}).id
        return transaction.put(schema.speaker, pl.DataFrame(columns).with_columns(corpus_id=corpus))


def read(store, table, *columns):
    with store.reading() as reader:
        return reader.read(table, columns).rows()


def test_a_rerun_leaves_no_trace(store):
    put_speakers(store, key=["007", "7"])
    published = store.snapshot.stat().st_mtime_ns
    again = put_speakers(store, key=["7", "007", "7"])
    assert (again.added, again.unchanged, again.frame["id"].to_list()) == (0, 2, [2, 1, 2])
    assert read(store, schema.batch, "command") == [("test",)]
    assert store.snapshot.stat().st_mtime_ns == published


def test_filling_a_null_keeps_the_old_value_and_null_erases_nothing(store):
    put_speakers(store, key=["a"], sex=["f"])
    assert put_speakers(store, key=["a"], sex=[None], age=[30]).updated == 1
    assert read(store, schema.speaker, "sex", "age") == [("f", 30)]
    assert [json.loads(old) for (old,) in read(store, schema.change, "old")] == [{"age": None}]


def test_a_contradiction_shows_both_sides_and_stores_nothing(store):
    put_speakers(store, key=["a"], sex=["f"])
    with pytest.raises(
        Contradiction, match=r"x.csv, line 3: .*'a' has sex 'm' here, but is stored with sex 'f'"
    ):
        put_speakers(store, key=["b", "a"], sex=["m", "m"], _file=["x.csv"] * 2, _line=[2, 3])
    assert read(store, schema.speaker, "key") == [("a",)]
    put_speakers(store, key=["a"], sex=["m"], replace=True)
    assert read(store, schema.speaker, "sex") == [("m",)]


@pytest.mark.parametrize("columns", [{"key": ["a"], "age": [float("nan")]}, {"key": ["a\0b"]}])
def test_what_one_database_would_mangle_is_refused_on_both(store, columns):
    with pytest.raises(UserError, match="cannot be stored"):
        put_speakers(store, **columns)


@pytest.mark.parametrize(
    "row",
    [
        "(9, 1, 'a', NULL, 1)",  # a second speaker with this key
        "(9, 2, 'b', NULL, 1)",  # in no corpus
        "(9, 1, 'b', -1, 1)",
        "(9, 1, 'b', '0,5', 1)",
    ],
)
def test_the_database_itself_holds_the_constraints(store, row):
    put_speakers(store, key=["a"])
    insert = "INSERT INTO speaker (id, corpus_id, key, age, revision_id) VALUES "
    with pytest.raises((sa.exc.IntegrityError, sa.exc.DataError)), store.database.writing() as connection:
        connection.exec_driver_sql(insert + row)
    with store.database.writing() as connection:
        assert connection.exec_driver_sql(insert + "(9, 1, 'b', 1, 1)").rowcount == 1


@pytest.mark.parametrize(
    "write",
    [
        lambda tx: tx.insert(schema.speaker, pl.DataFrame({"corpus_id": [1, 2], "key": ["b", "c"]})),
        lambda tx: tx.update(schema.speaker, pl.DataFrame({"id": [1], "corpus_id": [2]})),
        lambda tx: tx.delete(schema.corpus, pl.Series([1])),
    ],
    ids=["insert", "update", "delete"],
)
def test_no_transaction_leaves_a_row_that_refers_to_nothing(store, write):
    put_speakers(store, key=["a"])
    refusal = "(?i)would refer to a corpus|violates foreign key"
    with pytest.raises(Exception, match=refusal), store.batch("test") as batch, batch.transaction() as tx:
        write(tx)
    assert read(store, schema.speaker, "key", "corpus_id") == [("a", 1)]
    assert read(store, schema.corpus, "name") == [("c",)]


@pytest.mark.parametrize("fails", [False, True])
def test_a_load_that_rebuilds_indexes_leaves_them_whole(store, monkeypatch, fails):
    monkeypatch.setattr(bulk, "LEAST_ROWS_TO_REINDEX", 2)
    put_speakers(store, key=["a", "b"])
    rows = pl.DataFrame({"corpus_id": 1, "key": ["x", "y", "x" if fails else "z"], "speaker_id": [2, 1, 2]})
    outcome = pytest.raises(Exception, match=r"(?i)unique") if fails else nullcontext()
    with outcome, store.batch("test") as batch, batch.transaction() as transaction:
        transaction.insert(schema.utterance, rows)
    with store.reading() as reader:
        assert not schema_differences(reader.connection)
        assert reader.read(schema.utterance, ["key"], speaker_id=2).rows() == (
            [] if fails else [("x",), ("z",)]
        )


texts = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), max_size=8)
awkward = st.sampled_from(["", "\\N", "\\.", "NULL", '"', "a,b", "a\r\nb", "%s", "?1", " 7"])


@settings(max_examples=15)
@given(
    rows=st.dictionaries(
        texts | awkward, st.tuples(st.none() | texts | awkward, st.none() | st.floats(0, 150)), min_size=1
    )
)
def test_values_come_back_exactly(store, rows):
    frame = pl.DataFrame(
        [(key, *values) for key, values in rows.items()],
        schema={"key": pl.String, "variety": pl.String, "age": pl.Float64},
        orient="row",
    )
    with store.batch("test", dry_run=True) as batch, batch.transaction() as transaction:
        frame = frame.with_columns(corpus_id=transaction.put(schema.corpus, {"name": "c"}).id)
        transaction.put(schema.speaker, frame)
        assert transaction.read(schema.speaker, frame.columns).rows() == frame.rows()
        assert transaction.put(schema.speaker, frame).unchanged == len(rows)
