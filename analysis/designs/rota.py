"""Dealing out utterances to trials."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from math import log
from random import Random
from typing import TypeVar

from .cues import Comparison, Cues
from .material import Utterance, same_source, same_text

T = TypeVar("T")
Pair = tuple[Utterance, Utterance]

# An utterance may be chosen although it has been heard this much more than another of its speaker's:
# to even out a cue, and to get the length that is wanted.
EXTRA_USES, EXTRA_USES_FOR_LENGTH = 1, 2
# Lengths within this log ratio of the one that is wanted are as good as each other.
LENGTH_STEP = 0.15
# Of options that are otherwise as good, this many of the least used are weighed for their cues.
WEIGHED = 24


class Rota:
    """Deals out utterances about equally often, and so that noise and duration do not tell the answer."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.uses: Counter[int] = Counter()
        self.cues = Cues()

    def deal(
        self,
        options: Sequence[Utterance],
        beside: Mapping[Utterance, bool] | None = None,
        seconds: float | None = None,
    ) -> Utterance:
        """Take an option of about `seconds`, avoiding the texts and then the sessions of those `beside` it.

        `beside` has what it will be compared with, and whether each is the same speaker's.
        """
        others = beside or {}
        uses = {option: self.uses[option.id] for option in options if option not in others}
        least = min(uses.values())

        def faults(option: Utterance) -> tuple[float, ...]:
            return (
                any(same_text(option, other) for other in others),
                any(same_source(option, other) for other in others),
                uses[option] > least + EXTRA_USES_FOR_LENGTH,
                abs(log(option.seconds / seconds)) // LENGTH_STEP if seconds and option.seconds else 0,
                uses[option] > least + EXTRA_USES,
            )

        chosen = self._choose(uses, faults, lambda u: [(u, other, same) for other, same in others.items()])
        self.uses[chosen.id] += 1
        return chosen

    def deal_pair(self, options: Sequence[Pair], *, same: bool, times: int = 1) -> Pair:
        """Take both voices of a pair, which will be in `times` trials, by the same rules."""
        uses = {(a, b): self.uses[a.id] + self.uses[b.id] for a, b in options}
        most = min(uses.values()) + 2 * EXTRA_USES
        a, b = self._choose(
            uses,
            lambda pair: (same_text(*pair), same_source(*pair), uses[pair] > most),
            lambda pair: [(*pair, same)] * times,
        )
        self.uses.update([a.id, b.id])
        return a, b

    def _choose(
        self,
        uses: Mapping[T, int],
        faults: Callable[[T], tuple[float, ...]],
        comparisons: Callable[[T], Sequence[Comparison]],
    ) -> T:
        """Of the options with the fewest faults, the one that leaves the weakest cues, or the least used."""
        found = {option: faults(option) for option in uses}
        fewest = min(found.values())
        fit = sorted((o for o in uses if found[o] == fewest), key=lambda o: (uses[o], self.random.random()))
        chosen = fit[0]
        if self.cues.tilt(comparisons(chosen)):
            chosen = min(fit[:WEIGHED], key=lambda option: self.cues.tilt(comparisons(option)))
        self.cues.add(comparisons(chosen))
        return chosen
