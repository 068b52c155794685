"""The voice lineup design of O'Brien et al. (2023)."""

from collections.abc import Sequence
from random import Random

import numpy as np

from .foils import Needs
from .material import Cast, PlannedTrial, Speaker, Utterance, same_text
from .rota import Rota


def lineup_needs(voices: int) -> Needs:
    def suits_target(speaker: Speaker) -> bool:
        return any(not same_text(speaker.utterances[0], other) for other in speaker.utterances[1:])

    return Needs(voices, suits_target, "two utterances with different texts")


def lineup_trials(casts: Sequence[Cast], per_target: int = 6, seed: int = 0) -> list[PlannedTrial]:
    """Make an even number of lineups for each target, who is present in half.

    A lineup has as many voices as the cast has foils. The target takes each position in turn, and the foils
    take turns to make room. Where a cast shares a text, every voice says it and the probe does not.
    The voices of one lineup last about as long as each other.
    """
    rota = Rota(Random(seed))
    positions: list[int] = []
    trials = []
    for cast in casts:
        size, texts = len(cast.foils), _shared_texts(cast)
        rota.random.shuffle(texts)
        resting = rota.random.sample(cast.foils, size)
        lengths = _lengths(cast, per_target, rota.random)
        for number in range(per_target):
            turn, present = divmod(number, 2)
            voices = rota.random.sample(cast.foils, size)
            if present:
                positions = positions or rota.random.sample(range(size), size)
                voices.remove(resting[turn % size])
                voices.insert(positions.pop(), cast.target)
            text = texts[turn % len(texts)] if texts else None
            stimuli = tuple(u.id for u in _stimuli(cast.target, voices, text, lengths[number], rota))
            trials.append(PlannedTrial(stimuli, cast.target.id, bundle=(cast.target.id, turn)))
    return trials


def _shared_texts(cast: Cast) -> list[str]:
    """What the whole cast has said, so that the text never tells whether the target is there."""
    said = [
        {u.text for u in speaker.utterances if u.text is not None} for speaker in (cast.target, *cast.foils)
    ]
    return sorted(set.intersection(*said))


def _lengths(cast: Cast, count: int, random: Random) -> Sequence[float | None]:
    """The seconds that each lineup's voices aim at: some short and some long, so that all can be used."""
    seconds = [u.seconds for speaker in (cast.target, *cast.foils) for u in speaker.utterances if u.seconds]
    if not seconds:
        return [None] * count
    return random.sample(np.quantile(seconds, np.linspace(0.2, 0.8, count)).tolist(), count)


def _stimuli(
    target: Speaker, voices: Sequence[Speaker], text: str | None, seconds: float | None, rota: Rota
) -> list[Utterance]:
    probe = rota.deal([u for u in target.utterances if text is None or u.text != text])
    stimuli = [probe]
    for voice in voices:
        options = [u for u in voice.utterances if text is None or u.text == text]
        stimuli.append(rota.deal(options, {probe: voice is target}, seconds))
    return stimuli
