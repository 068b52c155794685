"""`train listeners`, and scoring with what it fitted."""

import re
import shutil
from itertools import combinations

import lab
import numpy as np
import polars as pl
import pytest
import simulated_hearing as hearing
from simulated_hearing import CORPUS, SPEAKERS, STIMULI, STUDY

from earwitness.ingest.compute.listener_backend import speaker_distances
from earwitness.ingest.corpora.selection import select_utterances
from earwitness.store.folder import Store

TRAIN = ("train", "listeners", *STUDY, "--name")


def weights(said):
    rows = re.findall(r"^(\w+)((?: +-?\d\.\d\d){3})$", said, re.MULTILINE)
    return {cue: [float(each) for each in numbers.split()] for cue, numbers in rows}


def scores(earwitness, study, system="ears"):
    rows = earwitness.sql(f"FROM scores WHERE study = '{study}' AND system = '{system}'")
    return {(row["stimulus_a"], row["stimulus_b"]): row["score"] for row in rows}


def test_it_finds_the_cues_that_listeners_attend_to_and_no_others(rated_template):
    found = weights(rated_template.said)
    assert {cue: low > 0 for cue, (_, low, _) in found.items()} == {
        "heard": True,
        "unheard": False,
        "f0_median": True,
        "syllable_rate": False,
    }
    different = [pair for pair in hearing.PAIRS if len(set(map(hearing.speaker, pair))) == 2]
    cosines, semitones = np.std([(hearing.cosine("heard", *p), hearing.semitones(*p)) for p in different], 0)
    assert found["f0_median"][0] / found["heard"][0] == pytest.approx(0.2 * semitones / cosines, rel=0.15)


def test_the_agreement_that_it_prints_is_that_of_the_views(rated_template):
    asked = "system = 'ears' AND measure = 'rating' AND subset <> 'all'"
    rows = rated_template.sql(f"FROM human_machine_correlation_intervals WHERE {asked}")
    assert len(rows) == 2
    for row in rows:
        figures = (f"{row[f'pearson_{part}']:.2f}" for part in ("r", "low", "high"))
        assert re.search(f"{row['subset']} +{row['trials']} +{' +'.join(figures)}", rated_template.said)


def test_listeners_who_guess_give_no_back_end(rated, sqlite_only, tmp_path):
    hearing.load_ratings(rated, tmp_path / "guesses.csv", hearing.ratings(lambda a, b: 0), "guessed")
    said = rated("train", "listeners", "--study", "guessed", "--name", "none", fails=True)
    assert "No back end is stored" in said.err
    assert all(low < 0 < high for _, low, high in weights(said.out).values()) and weights(said.out)
    assert lab.rows(rated, "trained")["name"].to_list() == ["ears"]


@pytest.mark.lengthy
def test_the_same_answers_in_another_study_or_corpus_are_held_out_too(rated, sqlite_only, tmp_path):
    hearing.load_corpus(rated, tmp_path, "again")
    hearing.load_corpus(rated, tmp_path, "anonymous", ["utterance"])
    for study, corpus in (("copy", "c"), ("elsewhere", "again"), ("unnamed", "anonymous")):
        hearing.load_ratings(rated, tmp_path / f"{study}.csv", hearing.ratings(), study, corpus)
        rated("score", "--study", study, "--backend", "ears")
        assert scores(rated, study) == pytest.approx(scores(rated, "rated"), abs=1e-7)


def test_answers_about_a_speaker_never_shape_the_scores_of_their_pairs(rated, sqlite_only, tmp_path):
    def theirs(*pair):
        return SPEAKERS[5] in map(hearing.speaker, pair)

    contrary = hearing.ratings(lambda a, b: hearing.likeness(a, b) * (0.7 if theirs(a, b) else 1))
    hearing.load_ratings(rated, tmp_path / "contrary.csv", contrary, "contrary")
    rated("train", "listeners", "--study", "contrary", "--name", "other")
    rated("score", *STUDY, "--backend", "other")
    before, after = scores(rated, "rated"), scores(rated, "rated", "other")
    moved = {pair for pair in before if abs(before[pair] - after[pair]) > 1e-7}
    assert len(moved) > 400 and not any(theirs(*pair) for pair in moved)


def test_a_rerun_changes_nothing_and_other_cues_need_replace(rated):
    assert "already had 1" in rated(*TRAIN, "ears").out
    fewer = (*TRAIN, "ears", "--model", "heard", "--measurement", "f0_median")
    assert "--replace" in rated(*fewer, fails=True).err
    assert list(weights(rated(*fewer, "--replace").out)) == ["heard", "f0_median"]
    assert not scores(rated, "rated")
    assert "stored 696" in rated("score", *STUDY, "--backend", "ears").out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((*TRAIN, "x", "--measurement", "f0_medain"), "Did you mean 'f0_median'?"),
        ((*TRAIN, "x", "--model", "herd"), "Did you mean 'heard'?"),
        ((*TRAIN, "x", "--task", "sort"), "no sort answers"),
        ((*TRAIN, "cosine"), "built-in"),
        (("score", *STUDY, "--backend", "ears", "--model", "heard"), "Leave out --model"),
        (("score", *STUDY, "--backend", "eers"), "Did you mean 'ears'?"),
        (("score", *STUDY, "--backend", "ears", "--system", "heard"), "stands for model 'heard'"),
    ],
)
def test_a_mistake_is_named(rated, sqlite_only, words, message):
    assert message in rated(*words, fails=True).err


def test_a_stimulus_without_a_cue_is_named_and_the_rest_are_scored(rated, sqlite_only, tmp_path):
    rows = [{"stimulus_a": STIMULI[0], "stimulus_b": other} for other in (STIMULI[4], "newcomer")]
    rated(
        "ingest",
        "corpus",
        lab.table(tmp_path / "u.csv", [{"utterance": "newcomer", "speaker": "N"}]),
        *CORPUS,
    )
    rated("ingest", "trials", lab.table(tmp_path / "t.csv", rows), "--study", "new", *CORPUS)
    said = rated("score", "--study", "new", "--backend", "ears", fails=True)
    assert "stored 1" in said.out and "1 stimuli lack 'heard', 'unheard', 'f0_median'" in said.err


@pytest.mark.lengthy
@pytest.mark.parametrize("task", ["lineup", "sort", "odd_one_out"])
def test_any_tasks_answers_can_be_fitted(rated, sqlite_only, tmp_path, task):
    random, rows = np.random.default_rng(0), []
    for number in range(240 if task != "sort" else 40):
        voices = random.choice(
            STIMULI, {"lineup": 5, "sort": 8, "odd_one_out": 3}[task], replace=False
        ).tolist()
        row = {"listener": f"L{number % 10}", "trial": f"t{number}"}
        if task == "lineup":
            pick = np.argmax([hearing.likeness(voices[0], each) for each in voices[1:]])
            rows.append(row | {"probe": voices[0], "lineup": "|".join(voices[1:]), "response": pick + 1})
        elif task == "odd_one_out":
            closest = np.argmax([hearing.likeness(*pair) for pair in combinations(voices, 2)])
            rows.append(row | {"voices": "|".join(voices), "response": 3 - closest})
        else:
            nearest = (np.argmax([hearing.likeness(seed, each) for seed in voices[:3]]) for each in voices)
            rows += [
                row | {"stimulus": each, "group": group} for each, group in zip(voices, nearest, strict=True)
            ]
    rated("ingest", "responses", lab.table(tmp_path / "answers.csv", rows), "--study", task, *CORPUS)
    found = weights(said := rated("train", "listeners", "--study", task, "--name", task).out)
    assert min(found["heard"][1], found["f0_median"][1]) > max(
        found["unheard"][0], found["syllable_rate"][0], 0
    )
    rated("score", "--study", task, "--backend", task)
    rated("score", "--study", task, "--model", "unheard")
    board = rated.sql(f"FROM system_leaderboard WHERE study = '{task}' AND truth = 'different' ORDER BY rank")
    assert [row["system"] for row in board] == [task, "unheard"] and board[1]["behind_low"] > 0
    assert re.search(" +".join(f"{board[0][f'pearson_{part}']:.2f}" for part in ("r", "low", "high")), said)


def test_speakers_distances_follow_what_listeners_hear(rated_template):
    with Store.open(rated_template.folder).reading() as reader:
        utterances, distances = speaker_distances(reader, "ears", select_utterances(reader, "c"))
    ids = utterances["speaker_id"].unique(maintain_order=True).to_numpy()
    matrix = distances(ids[:, None], ids)
    heard = (
        np.array([[hearing.likeness(a, b) for a in STIMULI] for b in STIMULI])
        .reshape(24, 3, 24, 3)
        .mean((1, 3))
    )
    assert matrix == pytest.approx(matrix.T) and matrix.diagonal() == pytest.approx(0, abs=1e-7)
    assert np.corrcoef(matrix[np.triu_indices(24, 1)], heard[np.triu_indices(24, 1)])[0, 1] < -0.95


@pytest.mark.slow
def test_the_same_audio_under_other_names_is_held_out_too(earwitness, sqlite_only, lab_inputs, tmp_path):
    def pairs(speakers):
        return [(f"{a}/1", f"{b}/2") for a, b in combinations(speakers, 2)]

    renamed = [f"Other{number:02}" for number in range(len(lab.SPEAKERS))][::-1]
    for old, new in zip(lab.SPEAKERS, renamed, strict=True):
        shutil.copytree(lab_inputs / "voices" / old, tmp_path / "renamed" / new)
    for corpus, folder in (("c", lab_inputs / "voices"), ("renamed", tmp_path / "renamed")):
        earwitness("ingest", "corpus", folder, "--corpus", corpus)
    earwitness("measure", "--corpus", "c", "--jobs", "1")
    f0 = {
        row["utterance"]: row["value"] for row in earwitness.sql("FROM measurements WHERE name = 'f0_median'")
    }
    felt = [100 * min(f0[a], f0[b]) / max(f0[a], f0[b]) for a, b in pairs(lab.SPEAKERS)]
    for study, corpus, speakers in (("rated", "c", lab.SPEAKERS), ("copy", "renamed", renamed)):
        rows = [("L", *pair, rating) for pair, rating in zip(pairs(speakers), felt, strict=True)]
        frame = pl.DataFrame(rows, ["listener", "stimulus_a", "stimulus_b", "rating"], orient="row")
        hearing.load_ratings(earwitness, tmp_path / f"{study}.csv", frame, study, corpus)
    earwitness(*TRAIN, "ears")
    found = []
    for study, speakers in (("rated", lab.SPEAKERS), ("copy", renamed)):
        earwitness("score", "--study", study, "--backend", "ears")
        found.append(list(map(scores(earwitness, study).get, pairs(speakers))))
    assert found[1] == pytest.approx(found[0], abs=1e-7)


def test_audio_is_not_measured_for_a_cue_that_was_supplied(filled, sqlite_only, tmp_path):
    rows = [{"speaker": who, "pitch": n, "f0_median": 100 + n} for n, who in enumerate(lab.SPEAKERS)]
    filled("ingest", "measurements", lab.table(tmp_path / "pitch.csv", rows), *lab.CORPUS)
    cues = ("--measurement", "pitch", "--measurement", "f0_median")
    said = filled("train", "listeners", *lab.STUDY, "--name", "ears", *cues, fails=None).out
    assert list(weights(said)) == ["made", "pitch", "f0_median"]
    assert lab.rows(filled, "measurement").is_empty()
