from itertools import product

import numpy as np
import pytest
from simulated_voices import KEYS, TWINS, VECTORS, cosine, load_voices

SEARCH = ("twins", "--corpus", "voices", "--model", "sim")


def found(earwitness):
    return {(row["speaker_a"], row["speaker_b"]): row for row in earwitness.sql("FROM voice_twins")}


def test_twins_are_stored_with_their_mean_distance(voices):
    voices(*SEARCH, "--epsilon", 0.01, "--epsilon", 0.25)
    pairs = found(voices)
    assert sorted(pairs) == TWINS
    expected = np.mean([1 - cosine(a, b) for a, b in product(KEYS[:5], KEYS[10:15])])
    assert pairs[TWINS[0]]["distance"] == pytest.approx(expected)
    nodes = voices.graphql(
        '{ voiceTwins(speakerA: "s01") { nodes { speakerB { key } epsilon utterances } } }'
    )
    assert nodes["voiceTwins"]["nodes"] == [{"speakerB": {"key": "s03"}, "epsilon": 0.25, "utterances": 10}]


def test_the_default_grid_finds_the_closest_pair(voices):
    voices(*SEARCH)
    assert set(found(voices)) & set(TWINS)


def test_a_pair_keeps_its_lowest_epsilon_until_replaced(voices):
    voices(*SEARCH, "--epsilon", 0.3)
    assert "updated 2" in voices(*SEARCH, "--epsilon", 0.25).out
    assert "stored 0, already had 2" in voices(*SEARCH, "--epsilon", 0.3).out
    assert "stay stored" in voices(*SEARCH, "--epsilon", 0.3, "--where", "sex=f").err
    assert [row["epsilon"] for row in found(voices).values()] == [0.25, 0.25]
    voices(*SEARCH, "--epsilon", 0.3, "--where", "sex=f", "--where", "snr>15", "--replace")
    assert [(pair, row["epsilon"], row["utterances"]) for pair, row in found(voices).items()] == [
        (TWINS[0], 0.3, 6)
    ]


def test_one_person_under_two_names_is_flagged_and_never_paired_across_sexes(earwitness):
    copies = {f"s{new}/u{n}": VECTORS[f"s{old}/u{n}"] for old, new in ((10, 12), (14, 15)) for n in range(5)}
    load_voices(earwitness.folder, vectors=VECTORS | copies)
    warning = earwitness(*SEARCH, "--epsilon", 0.25).err
    assert "'s10 and s12'" in warning and "'s14 and s15'" in warning
    flags = {pair: row["may_be_one_person"] for pair, row in found(earwitness).items()}
    assert flags == {("s10", "s12"): True} | dict.fromkeys(TWINS, False)
    design = earwitness("design", "twins", "--corpus", "voices", "--study", "t", "--model", "sim")
    assert "stored 12" in design.out and "Passed over 1" in design.err


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--epsilon", "nan"], "above 0"), (["--where", "speaker=s00|s01"], "two speakers of one sex")],
)
def test_a_search_that_cannot_work_says_why(voices, options, message):
    assert message in voices(*SEARCH, *options, fails=True).err


def test_twins_who_turn_out_to_be_one_speaker_are_no_longer_listed(voices, tmp_path):
    voices(*SEARCH, "--epsilon", 0.25)
    (tmp_path / "one.csv").write_text("utterance,speaker\n" + "".join(f"{key},s00\n" for key in KEYS[10:15]))
    voices("ingest", "corpus", tmp_path / "one.csv", "--corpus", "voices", "--replace")
    assert sorted(found(voices)) == TWINS[1:]
