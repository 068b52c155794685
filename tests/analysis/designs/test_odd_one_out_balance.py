from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwitness.analysis.designs.material import DesignError, Speaker, Utterance
from earwitness.analysis.designs.odd_one_out import draw_speakers, odd_one_out_trials


def people(count, utterances=3):
    """An utterance's id is ten times its speaker's, plus its own number."""
    return [
        Speaker(n, f"s{n}", "c", "fm"[n % 2], None, [Utterance(10 * n + u) for u in range(utterances)])
        for n in range(1, count + 1)
    ]


def voices(trials):
    return [[stimulus // 10 for stimulus in trial.stimuli] for trial in trials]


def spread(counts):
    return max(counts) - min(counts)


@given(st.integers(12, 30), st.integers(3, 24), st.integers(0, 99))
def test_speakers_pairs_and_positions_are_even(count, per_speaker, seed):
    heard = voices(odd_one_out_trials(people(count), per_speaker, 0, seed))
    ids = range(1, count + 1)
    assert len({frozenset(each) for each in heard if len(set(each)) == 3}) == -(-count * per_speaker // 3)
    assert all(abs(sum(n in each for each in heard) - per_speaker) <= 2 for n in ids)
    met = Counter(pair for each in heard for pair in combinations(sorted(each), 2))
    assert spread([met[pair] for pair in combinations(ids, 2)]) <= 4
    assert all(spread([sum(each[place] == n for each in heard) for place in range(3)]) <= 3 for n in ids)


def test_a_check_has_two_utterances_of_its_target_and_an_odd_one_of_their_sex_in_each_place_alike():
    trials = odd_one_out_trials(people(6), 0, 2)
    odd = []
    for trial, heard in zip(trials, voices(trials), strict=True):
        (other,) = set(heard) - {trial.target}
        assert (heard.count(trial.target), len(set(trial.stimuli)), other % 2) == (2, 3, trial.target % 2)
        odd.append(heard.index(other))
    assert Counter(odd) == {0: 4, 1: 4, 2: 4}


def test_two_who_may_be_one_person_never_meet():
    heard = voices(odd_one_out_trials(people(8), 9, 3, may_be_one_person=lambda a, b: {a.id, b.id} == {1, 3}))
    assert len(heard) == 48
    assert not any({1, 3} <= set(each) for each in heard)
    with pytest.raises(DesignError, match="--keep-suspects"):
        odd_one_out_trials(people(4), may_be_one_person=lambda a, b: True)


def test_speakers_are_drawn_evenly_by_sex():
    assert Counter(speaker.sex for speaker in draw_speakers(people(40), None)) == {"f": 6, "m": 6}
    with pytest.raises(DesignError, match="4 usable speakers"):
        draw_speakers(people(4), 5)
