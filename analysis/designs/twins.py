"""The voice twin experiment of Gerlach et al. (2023): twin, same-speaker and different-speaker trials."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from ..similarity import Vectors
from .material import DesignError, MayBeOnePerson, PlannedTrial, Speaker, Utterance, never, same_source
from .rota import Rota

# How alike each utterance of one speaker is to each of another's, with a row for each of the first's.
Likeness = Callable[[Speaker, Speaker], Vectors]


@dataclass(frozen=True)
class Twins:
    first: Speaker
    second: Speaker
    epsilon: float


def choose_twins(candidates: Sequence[Twins], per_group: int, seed: int = 0) -> list[Twins]:
    """Take up to `per_group` pairs from each corpus and sex: lowest ε first, ties by lot.

    A pair must share its language variety and have two utterances each, and no speaker is in two pairs.
    """
    random = Random(seed)
    taken: Counter[tuple[str, str | None]] = Counter()
    chosen, used = [], set()
    for pair in sorted(candidates, key=lambda pair: (pair.epsilon, random.random())):
        a, b = pair.first, pair.second
        usable = a.variety == b.variety and min(len(a.utterances), len(b.utterances)) >= 2
        if usable and used.isdisjoint({a.id, b.id}) and taken[a.corpus, a.sex] < per_group:
            chosen.append(pair)
            used |= {a.id, b.id}
            taken[a.corpus, a.sex] += 1
    return chosen


def twin_trials(
    pairs: Sequence[Twins],
    strangers: Sequence[Speaker],
    likeness: Likeness,
    seed: int = 0,
    may_be_one_person: MayBeOnePerson = never,
) -> list[PlannedTrial]:
    """Make two trials each of `VT`, `SS` and `DS` for each pair, which share an `item`.

    `strangers` are in no twin pair.
    Raises DesignError if a pair has no stranger of its corpus, sex and variety.
    """
    rota = Rota(Random(seed))
    trials = []
    heard: Counter[Speaker] = Counter()
    for pair in sorted(pairs, key=lambda pair: (pair.first.corpus, pair.first.sex or "")):
        a, b = pair.first, pair.second
        ours, theirs = _best_utterances(a, b, likeness(a, b))
        x, y = (_stranger(twin, strangers, heard, rota.random, may_be_one_person) for twin in (a, b))
        # Each twin is heard first in one twin trial, and comes first in only one of the pair's two DS trials.
        plan = [
            ("VT", None, ours[0], theirs[0]),
            ("VT", None, theirs[1], ours[1]),
            ("SS", a.id, ours[0], ours[1]),
            ("SS", b.id, theirs[1], theirs[0]),
        ]
        rota.cues.add([(first, second, condition == "SS") for condition, _, first, second in plan])
        plan += [
            ("DS", a.id, ours[-1], rota.deal(x.utterances, {ours[-1]: False})),
            ("DS", b.id, rota.deal(y.utterances, {theirs[-1]: False}), theirs[-1]),
        ]
        item = f"{a.corpus}: {a.key} + {b.key}"
        trials += [
            PlannedTrial((first.id, second.id), target, condition, item, bundle=item)
            for condition, target, first, second in plan
        ]
    return trials


def _best_utterances(a: Speaker, b: Speaker, scores: Vectors) -> tuple[list[Utterance], list[Utterance]]:
    """Up to three utterances of each twin: the best-scoring pair, then the best of the rest, and so on.

    The second pair comes from other sessions or recordings than the first, where a speaker has them.
    """
    ours: list[Utterance] = []
    theirs: list[Utterance] = []
    for _ in range(min(3, *scores.shape)):
        allowed = np.outer(_unused(a.utterances, ours), _unused(b.utterances, theirs))
        row, column = divmod(int(np.where(allowed, scores, -np.inf).argmax()), scores.shape[1])
        ours.append(a.utterances[row])
        theirs.append(b.utterances[column])
    return ours, theirs


def _unused(utterances: Sequence[Utterance], chosen: Sequence[Utterance]) -> list[bool]:
    fresh = [u not in chosen and not any(same_source(u, other) for other in chosen) for u in utterances]
    return fresh if any(fresh) else [u not in chosen for u in utterances]


def _stranger(
    twin: Speaker,
    strangers: Sequence[Speaker],
    heard: Counter[Speaker],
    random: Random,
    may_be_one_person: MayBeOnePerson,
) -> Speaker:
    like = [s for s in strangers if (s.corpus, s.sex, s.variety) == (twin.corpus, twin.sex, twin.variety)]
    like.sort(key=lambda speaker: (heard[speaker], random.random()))
    chosen = next((speaker for speaker in like if not may_be_one_person(twin, speaker)), None)
    if chosen is None:
        raise DesignError(
            f"the different-speaker trials of {twin.key!r} need a speaker of the same corpus, sex and "
            "variety who is in no twin pair and is surely another person, and there is none"
        )
    heard[chosen] += 1
    return chosen
