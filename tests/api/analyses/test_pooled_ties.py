import pytest

from earwitness.api import connect


@pytest.mark.lengthy
def test_a_ranking_is_the_same_each_time_to_its_last_digit(demo_store):
    """Two of the demo's speakers tie, and rounding error must not decide which comes first."""
    rankings = (connect(demo_store.folder).speaker_ranking("demo", task="same_different") for _ in range(20))
    assert len({tuple(each.select("speaker", "pooled").rows()) for each in rankings}) == 1
