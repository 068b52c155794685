"""The same/different design of O'Brien et al. (2023)."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from math import comb
from random import Random

from .foils import Needs
from .material import Cast, PlannedTrial, Rota, Speaker, Utterance, same_source, same_text


def same_different_needs(foils: int) -> Needs:
    def suits_target(speaker: Speaker) -> bool:
        repeats = Counter(utterance.text for utterance in speaker.utterances if utterance.text is not None)
        return comb(len(speaker.utterances), 2) - sum(comb(n, 2) for n in repeats.values()) >= foils

    return Needs(foils, suits_target, f"as many pairs of utterances with different texts as foils ({foils})")


def same_different_trials(casts: Sequence[Cast], seed: int = 0) -> list[PlannedTrial]:
    """Pair a target with each foil in both orders, and as often with themselves, on different texts."""
    rota = Rota(Random(seed))
    trials = []
    for cast in casts:
        pairs = _same_pairs(cast.target, 2 * len(cast.foils), rota)
        for foil in cast.foils:
            theirs = rota.deal(foil.utterances)
            ours = rota.deal(cast.target.utterances, [theirs])
            pairs += [(ours, theirs), (theirs, ours)]
        trials += [PlannedTrial((a.id, b.id), cast.target.id) for a, b in pairs]
    return trials


def _same_pairs(speaker: Speaker, count: int, rota: Rota) -> list[tuple[Utterance, Utterance]]:
    """Distinct ordered pairs. A pair comes back reversed only when there are no new ones."""
    shuffled = rota.random.sample(speaker.utterances, len(speaker.utterances))
    # Taking the texts in turn keeps the shortlist of a prolific speaker both short and varied.
    turn, seen = {}, Counter()
    for utterance in shuffled:
        turn[utterance] = seen[utterance.text]
        seen[utterance.text] += utterance.text is not None
    shortlist = sorted(shuffled, key=turn.__getitem__)[: 3 * count]
    options = [pair for pair in combinations(shortlist, 2) if not same_text(*pair)]
    pairs = []
    while options and len(pairs) < count:
        a, b = min(options, key=lambda pair: (same_source(*pair), sum(rota.uses[u.id] for u in pair)))
        options.remove((a, b))
        rota.uses.update([a.id, b.id])
        pairs.append((a, b) if rota.random.random() < 0.5 else (b, a))
    return pairs + [(b, a) for a, b in pairs[: count - len(pairs)]]
