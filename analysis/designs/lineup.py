"""The voice lineup design of O'Brien et al. (2023)."""

from collections.abc import Sequence
from random import Random

from .foils import Needs
from .material import Cast, PlannedTrial, Rota, Speaker, Utterance, same_text


def lineup_needs(voices: int) -> Needs:
    def suits_target(speaker: Speaker) -> bool:
        return any(not same_text(speaker.utterances[0], other) for other in speaker.utterances[1:])

    return Needs(voices, suits_target, "two utterances with different texts")


def lineup_trials(casts: Sequence[Cast], per_target: int = 6, seed: int = 0) -> list[PlannedTrial]:
    """Make an even number of lineups for each target, who is present in half.

    A lineup has as many voices as the cast has foils. The target takes each position in turn, and the foils
    take turns to make room. Where a cast shares a text, every voice says it and the probe does not.
    """
    rota = Rota(Random(seed))
    positions: list[int] = []
    trials = []
    for cast in casts:
        size, texts = len(cast.foils), _shared_texts(cast)
        rota.random.shuffle(texts)
        resting = rota.random.sample(cast.foils, size)
        for number in range(per_target):
            turn, present = divmod(number, 2)
            voices = rota.random.sample(cast.foils, size)
            if present:
                positions = positions or rota.random.sample(range(size), size)
                voices.remove(resting[turn % size])
                voices.insert(positions.pop(), cast.target)
            stimuli = _stimuli(cast.target, voices, texts[turn % len(texts)] if texts else None, rota)
            trials.append(PlannedTrial(tuple(stimulus.id for stimulus in stimuli), cast.target.id))
    return trials


def _shared_texts(cast: Cast) -> list[str]:
    """What the whole cast has said, so that the text never tells whether the target is there."""
    said = [
        {u.text for u in speaker.utterances if u.text is not None} for speaker in (cast.target, *cast.foils)
    ]
    return sorted(set.intersection(*said))


def _stimuli(target: Speaker, voices: Sequence[Speaker], text: str | None, rota: Rota) -> list[Utterance]:
    probe = rota.deal([u for u in target.utterances if text is None or u.text != text])
    options = [[u for u in voice.utterances if text is None or u.text == text] for voice in voices]
    return [probe, *(rota.deal(utterances, [probe]) for utterances in options)]
