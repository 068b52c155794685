"""Sharing a design's trials out among lists, of which each listener gets one, and then among blocks."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from .material import DesignError, Owners, PlannedTrial


def in_lists(trials: Sequence[PlannedTrial], count: int, owners: Owners) -> list[PlannedTrial]:
    """Give each list as many bundles, with an even share of the voices and of the answers.

    Raises DesignError if there are more lists than bundles.
    """
    if count == 1:
        return list(trials)
    from scipy.optimize import linear_sum_assignment

    bundles = grouped(trials, lambda trial: trial.bundle)
    if count > len(bundles):
        raise DesignError(f"its trials fill at most {len(bundles)} balanced lists, not {count}")
    held: dict[Hashable, np.ndarray] = defaultdict(lambda: np.zeros(count))
    listed = []
    # In each round every list takes one bundle, the one that has least in common with those that it holds.
    for start in range(0, len(bundles), count):
        dealt = bundles[start : start + count]
        traits = [[t for trial in bundle for t in _traits(trial, owners)] for bundle in dealt]
        _, numbers = linear_sum_assignment([sum(held[trait] for trait in own) for own in traits])
        for bundle, own, number in zip(dealt, traits, numbers.tolist(), strict=True):
            listed += [replace(trial, list_number=number + 1) for trial in bundle]
            for trait in own:
                held[trait][number] += 1
    return listed


def in_blocks(trials: Sequence[PlannedTrial], size: int, owners: Owners, seed: int = 0) -> list[PlannedTrial]:
    """Cut each list into equal blocks of at most `size`, each with its share of the answers and targets.

    Trials with one `item` stay together, in blocks that keep to one corpus.
    """
    random, blocked = Random(seed), []

    def corpus(trial: PlannedTrial) -> str:
        return owners[trial.stimuli[0]].corpus if trial.item else ""

    def kind(unit: Sequence[PlannedTrial]) -> tuple[bool, str, float]:
        first = unit[0]
        about = "" if first.item else owners[first.stimuli[0]].key
        return _answer(first, owners) > 0, about, random.random()

    for listed in grouped(trials, lambda trial: trial.list_number or 0):
        before = 0
        for own in grouped(sorted(listed, key=corpus), corpus):
            units = sorted(grouped(own, lambda trial: trial.item), key=kind)
            count = -(-len(units) // max(size // len(units[0]), 1))
            for turn, unit in enumerate(units):
                blocked += [replace(trial, block=before + 1 + turn % count) for trial in unit]
            before += count
    return blocked


def grouped(
    trials: Iterable[PlannedTrial], key: Callable[[PlannedTrial], Hashable]
) -> list[list[PlannedTrial]]:
    """The trials that share each key, in the order of their first. One whose key is None stands alone."""
    groups: dict[Hashable, list[PlannedTrial]] = {}
    for trial in trials:
        groups.setdefault(object() if (name := key(trial)) is None else name, []).append(trial)
    return list(groups.values())


def _traits(trial: PlannedTrial, owners: Owners) -> list[Hashable]:
    return [_answer(trial, owners), *(owners[stimulus] for stimulus in trial.stimuli)]


def _answer(trial: PlannedTrial, owners: Owners) -> int:
    """The place, from 1, at which the first voice comes again, or 0 if it does not."""
    first, *rest = (owners[stimulus] for stimulus in trial.stimuli)
    return rest.index(first) + 1 if first in rest else 0
