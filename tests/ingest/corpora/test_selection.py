import polars as pl
import pytest
from simulated_voices import add_enrolment

from earwitness.ingest.corpora.selection import select_utterances
from earwitness.store import schema
from earwitness.store.errors import UserError
from earwitness.store.folder import Store


def select(folder, *where):
    with Store.open(folder).reading() as reader:
        return select_utterances(reader, "voices", where)


@pytest.mark.parametrize(
    ("where", "count"),
    [
        ([], 120),
        (["split=train"], 60),
        (["Split = TRAIN", "sex=Female"], 30),
        (["snr>10"], 72),
        (["snr>=10", "age<22"], 8),
        (["age=20|21.0"], 10),
        (["speaker!=s00|s01"], 110),
        (["utterance=s00/u1"], 1),
        (["duration>2.5", "variety=Scots|(missing)"], 120),
    ],
)
def test_filters_reach_columns_attributes_and_measurements(voices_template, where, count):
    assert select(voices_template, *where).height == count


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("spilt=train", "Did you mean 'split'"),
        ("split=dev", "The values are 'test', 'train'"),
        ("snr>99", "run from 0 to 40"),
        ("split>3", "compares numbers"),
        ("variety!=Scots", "None of them has a value"),
        ("age=old", "needs numbers"),
    ],
)
def test_a_filter_that_cannot_work_says_why(voices_template, where, message):
    with pytest.raises(UserError, match=message):
        select(voices_template, where)


def test_a_supplied_value_outranks_a_measured_one_and_an_utterances_its_speakers(voices):
    first = select(voices.folder).head(1).select(utterance_id="id")
    with Store.open(voices.folder).batch("test") as batch, batch.transaction() as tx:
        tx.put(
            schema.measurement, first.with_columns(name=pl.lit("snr"), method=pl.lit("supplied"), value=77)
        )
        tx.put(schema.utterance_attribute, first.with_columns(name=pl.lit("split"), value=pl.lit("dev")))
    assert select(voices.folder, "snr>50")["key"].to_list() == ["s00/u0"]
    assert select(voices.folder, "split=test").height == 59


def test_clips_and_enrolments_are_not_candidates(voices):
    add_enrolment(voices.folder, "s00", ["s00/u0"])
    voices("design", "sort", "--corpus", "voices", "--study", "s", "--clip-seconds", 1)
    assert select(voices.folder).height == 120
