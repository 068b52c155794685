"""Foils and twins by a back end that was fitted to simulated listeners, against what those listeners hear."""

import re
from functools import cache
from itertools import combinations, product

import numpy as np
import pytest
from simulated_hearing import CORPUS, SPEAKERS, likeness

pytestmark = pytest.mark.slow

NEW = (*CORPUS, "--study", "new")


@cache
def heard_alike(a, b):
    return np.mean([likeness(f"{a}/{ours}", f"{b}/{theirs}") for ours, theirs in product(range(3), repeat=2)])


def percentile(pairs):
    """Where the pairs' median likeness falls among all pairs of speakers."""
    everyone = [heard_alike(*pair) for pair in combinations(SPEAKERS, 2)]
    return np.mean(np.median([heard_alike(*pair) for pair in pairs]) > everyone)


def test_foils_are_those_whom_the_listeners_confuse(rated):
    def foils(*chosen_by):
        out = rated("design", "lineup", *NEW, "--size", 2, "--target-count", 8, "--dry-run", *chosen_by).out
        found = re.findall(r"target (\w+): foils (\w+), (\w+)", out)
        assert len(found) == 8
        return [(target, foil) for target, *own in found for foil in own]

    assert percentile(foils("--backend", "ears")) > 0.85 > percentile(foils("--model", "unheard"))
    assert (
        "Give one" in rated("design", "sort", *NEW, "--backend", "ears", "--model", "heard", fails=True).err
    )


def test_twins_are_those_whom_the_listeners_confuse_in_their_most_alike_recordings(rated):
    listed = re.findall(
        r"(\w+) and (\w+): distance \S+(, may)?", rated("twins", *CORPUS, "--backend", "ears").out
    )
    sure = [(a, b) for a, b, doubt in listed if not doubt]
    assert percentile(sure) > 0.9
    rated("design", "twins", *NEW, "--backend", "ears", "--pairs", 2)
    twins = rated.sql("SELECT * FROM trials WHERE study = 'new' AND condition = 'VT'")
    assert {frozenset((t["speaker_a"], t["speaker_b"])) for t in twins} == set(map(frozenset, sure[:2]))
    chosen = np.mean([likeness(t["stimulus_a"], t["stimulus_b"]) for t in twins])
    assert chosen > np.mean([heard_alike(*pair) for pair in sure[:2]])
    assert "Did you mean" in rated("twins", *CORPUS, "--backend", "ear", fails=True).err
