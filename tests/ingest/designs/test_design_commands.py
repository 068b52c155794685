from collections import Counter

import numpy as np
import pytest
from commands import Commands
from lab import table
from simulated_voices import VECTORS, load_voices

from earwitness.ingest.designs.clips import best_start
from earwitness.ingest.designs.tasks import pieces
from earwitness.store.tasks import TASKS

ON = ("--corpus", "voices", "--study", "s")


def test_foils_are_the_nearest_of_the_same_sex_by_f0_and_tempo(voices):
    printed = voices("design", "lineup", *ON, "--target", "s10", "--size", 2).out
    # The women's F0 is 100 Hz, 120 Hz and so on to 320 Hz, so one step is 20 Hz over an SD of 72.1 Hz.
    assert "target s10: foils s08, s12 at distances 0.28, 0.28\n" in printed


def test_foils_can_be_chosen_by_embedding_by_another_field_or_by_name(voices):
    one = ("design", "same-different", *ON, "--foil-count", 1, "--dry-run", "--target")
    assert "foils s03 at" in voices(*one, "s01", "--model", "sim").out
    assert "foils s21 at" in voices(*one, "s23", "--match", "age").out
    assert "foils s09\n" in voices(*one, "voices:s01", "--foil", "s09", "--match", "height").out
    assert "earwitness measure" in voices(*one, "s01", "--match", "height", fails=True).err
    assert not voices.sql("FROM studies")


@pytest.mark.lengthy
@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("same-different", {"same": 100, "different": 100}),
        ("lineup", {"same": 30, "different": 30}),
        ("sort", {None: 20}),
    ],
)
def test_a_design_is_stored_once_and_never_mixed_with_another(voices, task, expected):
    voices("design", task, *ON)
    trials = voices.sql("FROM trials")
    assert Counter(trial["truth"] for trial in trials) == expected
    assert "stored 0" in voices("design", task, *ON).out
    for other in (("--seed", 1), ("--target-count", 3), ("--clip-seconds", 1)):
        assert "Use a new --study" in voices("design", task, *ON, *other, fails=True).err
    assert len(voices.sql("FROM trials")) == len(trials) and len(voices.sql("FROM utterances")) == 120


def test_the_same_seed_gives_the_same_trials_in_another_store(voices, tmp_path):
    other = Commands(tmp_path / "other")
    load_voices(other.folder, corpus="loaded first")
    load_voices(other.folder)
    for store in (voices, other):
        store("design", "same-different", *ON, "--seed", 5)
    query = "SELECT trial, stimulus_a, stimulus_b FROM trials ORDER BY trial"
    assert voices.sql(query) == other.sql(query)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lineup", "--where", "age<28"], "needs 5 foils of the same corpus and sex"),
        (["sort", "--where", "snr<15"], "a target needs 3 utterances"),
        (["sort", "--target", "s1"], "Did you mean"),
        (["sort", "--target", "s01", "--foil", "s01"], "as a target and as a foil"),
        (["sort", "--clip-seconds", "nan"], "must be from"),
        (["twins", "--model", "sim"], "`earwitness twins` finds pairs"),
    ],
)
def test_a_design_that_cannot_be_made_says_what_is_missing(voices, arguments, message):
    assert message in voices("design", *arguments, *ON, fails=True).err


def test_twins_of_two_corpora_come_in_blocks_and_keep_to_the_searchs_filter(earwitness):
    for corpus in ("voices", "more"):
        load_voices(earwitness.folder, corpus=corpus)
        earwitness("twins", "--corpus", corpus, "--model", "sim", "--epsilon", 0.3, "--where", "snr>15")
    earwitness("design", "twins", *ON, "--corpus", "more", "--model", "sim")
    trials = earwitness.sql("SELECT *, attributes['block'] AS block FROM trials")
    assert Counter((t["corpus_a"], t["block"], t["condition"], t["truth"]) for t in trials) == {
        (corpus, block, *kind): 4
        for corpus, block in (("more", "1"), ("voices", "2"))
        for kind in (("VT", "different"), ("SS", "same"), ("DS", "different"))
    }
    assert {
        t[side][-1] for t in trials for side in ("stimulus_a", "stimulus_b") if t["condition"] != "DS"
    } <= set("234")


def test_clips_are_cut_where_the_speech_is(voices):
    voices("design", "sort", *ON, "--clip-seconds", 1, "--target-count", 1)
    clips = voices.sql("FROM utterances WHERE kind = 'clip'")
    assert len(clips) >= 12 and all(clip["speaker"] == clip["utterance"][:3] for clip in clips)
    assert all(0.95 <= c["start_s"] <= 1.55 and c["end_s"] - c["start_s"] == pytest.approx(1) for c in clips)


def test_a_cut_prefers_the_edge_of_a_word():
    speech = np.repeat([False, True, False, True, False, True], [20, 30, 10, 95, 5, 400])
    assert best_start(speech, 100) == 55


def test_each_task_has_its_pieces_and_one_without_them_is_an_error():
    assert len({pieces(task).stem for task in TASKS}) == len(TASKS)
    with pytest.raises(ModuleNotFoundError, match="hum_along"):
        pieces("hum_along")


def load_takes(earwitness, folder, column, value):
    """Five speakers say four sentences into two microphones, named as in VCTK 0.92."""
    rows = [
        f"p{speaker}_00{sentence}_{mic},p{speaker},f,{value.format(speaker, sentence, mic)}\n"
        for speaker in range(5)
        for sentence in range(4)
        for mic in ("mic1", "mic2")
    ]
    (folder / "corpus.csv").write_text(f"utterance,speaker,sex,{column}\n" + "".join(rows))
    earwitness("ingest", "corpus", folder / "corpus.csv", "--corpus", "voices")


@pytest.mark.lengthy
@pytest.mark.parametrize("marked_by", [("take", "p{0}_00{1}"), ("microphone", "{2}")])
def test_no_trial_holds_two_copies_of_one_take(earwitness, tmp_path, marked_by):
    load_takes(earwitness, tmp_path, *marked_by)
    assert "stored 760, already had 0, left out 20" in earwitness("design", "all-pairs", *ON).out
    cast = ("--corpus", "voices", "--study", "heard", "--target", "p0", "--foil", "p1", "--foil", "p2")
    cast += ("--foil", "p3")
    earwitness("design", "same-different", *cast, "--foil-count", 3)
    earwitness("design", "lineup", *cast, "--size", 3, "--trials-per-target", 20)
    earwitness("design", "sort", *cast)
    for row in earwitness.sql(
        "SELECT concat_ws('|', stimulus_a, stimulus_b, probe, lineup, recordings) AS heard FROM trials"
    ):
        stimuli = row["heard"].split("|")
        assert len({key[:6] for key in stimuli}) == len(stimuli) > 1


def test_a_take_that_only_counts_repetitions_hides_no_utterance(earwitness, tmp_path):
    load_takes(earwitness, tmp_path, "take", "1")
    assert "stored 780" in earwitness("design", "all-pairs", *ON).out


@pytest.mark.lengthy
@pytest.mark.parametrize("chosen_by", [(), ("--model", "sim")])
def test_one_person_under_two_names_is_no_foil_of_the_target_or_beside_themselves(
    earwitness, tmp_path, chosen_by
):
    # s02 has the nearest F0 to s00 and to s04, and here it also has the voice of s00.
    load_voices(earwitness.folder, vectors=VECTORS | {f"s02/u{n}": VECTORS[f"s00/u{n}"] for n in range(5)})
    # A poorer model, which suspects nobody, must not be the one that judges.
    random = np.random.default_rng(0)
    np.savez(
        tmp_path / "poor.npz", **{key: vector + random.normal(0, 0.4, 32) for key, vector in VECTORS.items()}
    )
    earwitness("ingest", "embeddings", tmp_path / "poor.npz", "--corpus", "voices", "--model", "poor")
    lineup = ("design", "lineup", *ON, *chosen_by, "--size", 10, "--dry-run", "--target")
    printed = earwitness(*lineup, "s00").out.splitlines()
    assert "s02" not in printed[0] and "passed over s02, who may be one person with s00" in printed
    foils = earwitness(*lineup, "s04").out.splitlines()[0]
    assert ("s00" in foils) != ("s02" in foils)
    assert "foils s02, " in earwitness(*lineup, "s00", "--keep-suspects").out
    too_many = earwitness("design", "lineup", *ON, *chosen_by, "--size", 11, "--target", "s00", fails=True)
    assert "--keep-suspects" in too_many.err


def test_foils_match_in_noise_where_the_nearest_would_let_it_tell_the_answer(earwitness, tmp_path):
    # The nearest two in age are in a room of another kind, and the two beyond them in the same kind.
    rows = [
        {
            "utterance": f"{age}/{take}",
            "speaker": age,
            "sex": "f",
            "age": age,
            "snr": 20 + 10 * (age % 2) + take / 9,
        }
        for age in range(20, 41)
        for take in range(4)
    ]
    earwitness("ingest", "corpus", table(tmp_path / "c.csv", rows), "--corpus", "voices")
    done = earwitness("design", "lineup", *ON, "--target", 30, "--size", 2, "--match", "age")
    assert "foils 28, 32 at" in done.out and "noise had an AUC of 1.00" in done.err


@pytest.mark.lengthy
def test_lists_and_blocks_are_stored_and_reported_and_a_study_has_one_set_of_lists(voices):
    printed = voices("design", "same-different", *ON, "--lists", 2).out
    # Each trial has two voices of 3 s, with 1 s for each and 3 s to answer. Five minutes hold 27 of them.
    assert "each of 2 lists: 100 trials in 4 blocks, about 18 minutes" in printed
    assert "noise 0.5" in printed or "noise 0.49" in printed
    assert "same --lists" in voices("design", "lineup", *ON, "--lists", 3, fails=True).err
    voices("design", "lineup", *ON, "--lists", 2, "--block-size", 10)
    voices("design", "sort", *ON, "--block-size", 0)
    sizes = "SELECT task, count(*) AS n FROM trials GROUP BY task, attributes['list'], attributes['block']"
    assert Counter(tuple(row.values()) for row in voices.sql(sizes)) == {
        ("same_different", 25): 8,
        ("lineup", 10): 6,
        ("sort", 20): 1,
    }
