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

    Each voice is then heard as often with itself as with another, and is the `target` of the trials in which
    it comes first. The cast's target stands in for a foil who has no pair left.
    With `targets_only`, as in the paper, it stands in for them all, and is the target of every trial.
    """
    rota = Rota(Random(seed))
    used: set[Pair] = set()
    trials = []
    for cast in casts:
        target = cast.target
        for foil in cast.foils:
            shortlists = [_fresh_first(speaker, rota)[:SHORTLIST] for speaker in (target, foil)]
            ours, theirs = rota.deal_pair(list(product(shortlists[0], shortlists[1])), same=False, times=2)
            other = target if targets_only else foil
            pairs = [((ours, theirs), target), ((theirs, ours), other)]
            for speaker in (target, other):
                options = _new_pairs(speaker, used, rota)
                pair = rota.deal_pair(options or _new_pairs(target, used, rota), same=True)
                used.add(pair)
                pairs.append((pair, speaker if options else target))
            bundle = (target.id, foil.id)
            trials += [PlannedTrial((a.id, b.id), about.id, bundle=bundle) for (a, b), about in pairs]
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
