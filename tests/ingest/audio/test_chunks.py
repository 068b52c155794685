import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from earwitness.ingest.audio.utterances import chunks


@given(st.lists(st.floats(0.01, 200), max_size=60), st.sampled_from([120, 600]), st.integers(1, 64))
def test_each_utterance_is_dealt_once_and_the_longest_first(durations, seconds, cores):
    utterances = pl.DataFrame({"end_s": durations}, {"end_s": pl.Float64}).with_row_index("id")
    utterances = utterances.with_columns(start_s=0.0, path=pl.lit("a.wav"), sample_rate=16000, channel=None)
    dealt = [[span.end_s for span in spans] for _, spans in chunks(utterances, seconds, cores)]
    assert [length for chunk in dealt for length in chunk] == sorted(durations, reverse=True)
    assert all(sum(chunk[:-1]) <= seconds + 1e-6 for chunk in dealt)
