"""The same/different design of O'Brien et al. (2023)."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice, permutations, product
from math import comb
from random import Random

from .foils import Needs
from .material import Cast, PlannedTrial, Speaker, Utterance, same_text
from .rota import Pair, Rota

# A prolific speaker has too many pairs to weigh, so only this many utterances are tried at a time.
SHORTLIST = 6


def same_different_needs(foils: int, *, shared: bool = True) -> Needs:
    """Where the foils are `shared` among the targets, each is heard about as often as a target."""

    def suits_target(speaker: Speaker) -> bool:
        repeats = Counter(utterance.text for utterance in speaker.utterances if utterance.text is not None)
        return comb(len(speaker.utterances), 2) - sum(comb(n, 2) for n in repeats.values()) >= foils

    rule = f"as many pairs of utterances with different texts as foils ({foils})"
    return Needs(foils, suits_target, rule, shares_foils=shared)


def same_different_trials(
    casts: Sequence[Cast], seed: int = 0, *, targets_only: bool = False
) -> list[PlannedTrial]:
    """Pair a target with each foil in both orders, and each of the two with themselves, on different texts.

    Each voice is then heard as often with itself as with another. No trial names a target, so that each
    counts for both of its speakers. The target stands in for a foil who has no pair left.
    With `targets_only`, as in the paper, it stands in for them all, and the trials count for it alone.
    """
    rota = Rota(Random(seed))
    used: set[Pair] = set()
    trials = []
    for cast in casts:
        target = cast.target
        for foil in cast.foils:
            shortlists = (_fresh_first(speaker, rota)[:SHORTLIST] for speaker in (target, foil))
            ours, theirs = rota.deal_pair(list(product(*shortlists)), same=False, times=2)
            pairs = [(ours, theirs), (theirs, ours)]
            for speaker in (target, target if targets_only else foil):
                options = _new_pairs(speaker, used, rota) or _new_pairs(target, used, rota)
                pairs.append(rota.deal_pair(options, same=True))
                used.add(pairs[-1])
            about = target.id if targets_only else None
            trials += [PlannedTrial((a.id, b.id), about, bundle=(target.id, foil.id)) for a, b in pairs]
    return trials


def _fresh_first(speaker: Speaker, rota: Rota) -> list[Utterance]:
    """The least used utterances first. Taking the texts in turn keeps even a short list of them varied."""
    ordered = sorted(speaker.utterances, key=lambda u: (rota.uses[u.id], rota.random.random()))
    turn, seen = {}, Counter()
    for utterance in ordered:
        turn[utterance] = seen[utterance.text]
        seen[utterance.text] += utterance.text is not None
    return sorted(ordered, key=turn.__getitem__)


def _new_pairs(speaker: Speaker, used: set[Pair], rota: Rota) -> list[Pair]:
    """Some ordered pairs that are not `used`. One comes back reversed only when there are no others."""
    utterances = _fresh_first(speaker, rota)
    for reversals in (False, True):
        pairs = (
            (a, b)
            for a, b in permutations(utterances, 2)
            if not same_text(a, b) and (a, b) not in used and (reversals or (b, a) not in used)
        )
        if found := list(islice(pairs, SHORTLIST**2)):
            return [each for a, b in found for each in ((a, b), (b, a)) if each not in used]
    return []
