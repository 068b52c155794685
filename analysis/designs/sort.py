"""The voice sorting design of O'Brien et al. (2023)."""

from collections.abc import Sequence
from itertools import product
from random import Random

from .foils import Needs
from .material import Cast, DesignError, PlannedTrial, Speaker, Utterance
from .rota import Rota

RECORDINGS, OF_TARGET, FOILS = 12, 3, 3
OF_A_FOIL = range(2, 6)

SORT_NEEDS = Needs(
    FOILS, lambda speaker: len(speaker.utterances) >= OF_TARGET, f"{OF_TARGET} utterances", OF_A_FOIL.start
)


def sort_trials(casts: Sequence[Cast], per_target: int = 2, seed: int = 0) -> list[PlannedTrial]:
    """Make sorts of 12 recordings in random order: 3 of the target, and 2 to 5 of each of three foils.

    Raises DesignError if a target's foils have too few utterances between them.
    """
    rota = Rota(Random(seed))
    trials = []
    for cast in casts:
        available = [len(foil.utterances) for foil in cast.foils]
        shares = product(*([n for n in OF_A_FOIL if n <= most] for most in available))
        splits = [split for split in shares if sum(split) == RECORDINGS - OF_TARGET]
        if not splits:
            raise DesignError(
                f"a sort needs {RECORDINGS - OF_TARGET} utterances of its foils, 2 to 5 of each, "
                f"but the foils of {cast.target.key!r} have {', '.join(map(str, available))}"
            )
        rota.random.shuffle(splits)
        for number in range(per_target):
            dealt: dict[Utterance, Speaker] = {}
            counts = (OF_TARGET, *splits[number % len(splits)])
            for speaker, count in zip((cast.target, *cast.foils), counts, strict=True):
                for _ in range(count):
                    beside = {utterance: owner is speaker for utterance, owner in dealt.items()}
                    dealt[rota.deal(speaker.utterances, beside)] = speaker
            stimuli = [utterance.id for utterance in dealt]
            rota.random.shuffle(stimuli)
            trials.append(PlannedTrial(tuple(stimuli), cast.target.id))
    return trials
