"""Triplets that bring each two speakers together about equally often, for measuring a voice space."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, permutations, zip_longest
from math import comb
from random import Random

import numpy as np

from .material import DesignError, MayBeOnePerson, PlannedTrial, Speaker, Utterance, never
from .rota import Rota

DEFAULT_SPEAKERS, MOST_SPEAKERS = 12, 300

Triplet = tuple[Speaker, ...]


def draw_speakers(speakers: Sequence[Speaker], count: int | None, seed: int = 0) -> list[Speaker]:
    """Draw evenly by corpus and sex, up to twelve by default. Raises DesignError if there are too few."""
    if count and count > len(speakers):
        raise DesignError(f"there are {len(speakers)} usable speakers, not {count}")
    drawn = Random(seed).sample(speakers, len(speakers))
    turns = zip_longest(*_by_corpus_and_sex(drawn))
    return [speaker for turn in turns for speaker in turn if speaker][: count or DEFAULT_SPEAKERS]


def odd_one_out_trials(
    speakers: Sequence[Speaker],
    per_speaker: int = 24,
    checks: int = 1,
    seed: int = 0,
    may_be_one_person: MayBeOnePerson = never,
) -> list[PlannedTrial]:
    """Put each speaker in `per_speaker` triplets of three people, and twice in each of `checks` more.

    No voice and no right answer favours a position. Raises DesignError for too few or too many speakers.
    """
    if not 3 <= len(speakers) <= MOST_SPEAKERS:
        raise DesignError(f"it takes from 3 to {MOST_SPEAKERS} speakers, and there are {len(speakers)}")
    random = Random(seed)
    apart = {
        (a, b)
        for pair in combinations(speakers, 2)
        if may_be_one_person(*pair)
        for a, b in permutations(pair)
    }
    count = min(-(-len(speakers) * per_speaker // 3), comb(len(speakers), 3))
    triplets = [*_with_one_twice(speakers, checks, apart), *_of_three(speakers, count, apart, random)]
    if not triplets:
        raise DesignError(
            "a triplet with one speaker twice needs two of their utterances, and a like speaker"
        )

    rota, places, trials = Rota(random), Counter[tuple[Speaker, int]](), []
    for number, triplet in enumerate(triplets):
        twice = triplet[0] if triplet[0] is triplet[1] else None
        orders = [order for order in permutations(range(3)) if not twice or order[number % 3] == 2]
        order = min(
            orders, key=lambda o: (sum(places[triplet[v], n] for n, v in enumerate(o)), random.random())
        )
        places.update((triplet[voice], place) for place, voice in enumerate(order))
        heard: dict[Utterance, Speaker] = {}
        for speaker in triplet:
            beside = {utterance: owner is speaker for utterance, owner in heard.items()}
            heard[rota.deal(speaker.utterances, beside, next(iter(heard)).seconds if heard else None)] = (
                speaker
            )
        ids = [utterance.id for utterance in heard]
        trials.append(PlannedTrial(tuple(ids[voice] for voice in order), twice and twice.id))
    return trials


def _by_corpus_and_sex(speakers: Sequence[Speaker]) -> list[list[Speaker]]:
    groups: dict[tuple[str, str | None], list[Speaker]] = {}
    for speaker in speakers:
        groups.setdefault((speaker.corpus, speaker.sex), []).append(speaker)
    return list(groups.values())


def _with_one_twice(
    speakers: Sequence[Speaker], each: int, apart: set[tuple[Speaker, Speaker]]
) -> Iterator[Triplet]:
    """The odd one is of the same corpus and sex, since either would give it away."""
    for group in _by_corpus_and_sex(speakers):
        for place, speaker in enumerate(group):
            others = [other for other in group[place + 1 :] + group[:place] if (speaker, other) not in apart]
            if others and len(speaker.utterances) > 1:
                yield from ((speaker, speaker, others[turn % len(others)]) for turn in range(each))


def _of_three(
    speakers: Sequence[Speaker], count: int, apart: set[tuple[Speaker, Speaker]], random: Random
) -> Iterator[Triplet]:
    """Each starts with the least heard speaker, and adds those who have least met the ones that it has."""
    met = np.array([[np.inf if a is b or (a, b) in apart else 0.0 for b in speakers] for a in speakers])
    heard, lots = np.zeros(len(speakers)), np.random.default_rng(random.getrandbits(64))
    thirds: dict[frozenset[int], list[int]] = {}  # with whom each pair has been in a triplet
    for _ in range(count):
        chosen: list[int] = []
        for _ in range(3):
            cost = met[chosen].sum(axis=0) + heard + lots.random(len(speakers)) / 2
            cost[thirds.get(frozenset(chosen), [])] += count
            chosen.append(int(cost.argmin()))
            if np.isinf(cost.min()):
                raise DesignError(
                    f"too many others may be one person with {speakers[chosen[0]].key!r}. "
                    "If you know better, give --keep-suspects"
                )
        heard[chosen] += 1
        met[np.ix_(chosen, chosen)] += 1
        for voice in chosen:
            thirds.setdefault(frozenset(chosen) - {voice}, []).append(voice)
        yield tuple(speakers[voice] for voice in chosen)
