"""What could tell a listener the answer without their comparing the voices.

A cue's strength is its AUC over the pairs of voices that trials ask about: the chance that it ranks a pair of
one speaker as more alike than a pair of two. At 0.5 it tells nothing.
"""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterable, Sequence
from math import log

from .material import Utterance

Comparison = tuple[Utterance, Utterance, bool]  # two voices, and whether they are one speaker's
Gap = Callable[[Utterance, Utterance], float | None]

# An AUC this near to 0.5 is left alone, so that utterances can be used evenly instead.
TOLERANCE = 0.01


def noise_gap(a: Utterance, b: Utterance) -> float | None:
    return None if a.snr is None or b.snr is None else abs(a.snr - b.snr)


def duration_gap(a: Utterance, b: Utterance) -> float | None:
    # Rounded, so that the last digits of two equal clips' times do not rank them.
    return round(abs(log(a.seconds / b.seconds)), 3) if a.seconds and b.seconds else None


def text_gap(a: Utterance, b: Utterance) -> float | None:
    return None if a.text is None or b.text is None else a.text != b.text


class Cue:
    """The gaps between the two voices of each pair so far. Gaps within `tie` of each other rank alike."""

    def __init__(self, tie: float = 0) -> None:
        self._tie = tie
        self._gaps: dict[bool, list[float]] = {True: [], False: []}
        self._lead = 0  # the contests of a same and a different pair that the cue wins, less those it loses

    def add(self, gap: float | None, same: bool) -> None:
        if gap is not None:
            self._lead += self._gain(gap, same)
            insort(self._gaps[same], gap)

    def auc(self, further: Iterable[tuple[float | None, bool]] = ()) -> float | None:
        """The AUC, were each of `further` to meet the gaps so far. None without both kinds of pair."""
        lead, contests = self._lead, len(self._gaps[True]) * len(self._gaps[False])
        for gap, same in further:
            if gap is not None:
                lead += self._gain(gap, same)
                contests += len(self._gaps[not same])
        return 0.5 + lead / contests / 2 if contests else None

    def _gain(self, gap: float, same: bool) -> int:
        others = self._gaps[not same]
        larger = len(others) - bisect_right(others, gap + self._tie)
        smaller = bisect_left(others, gap - self._tie)
        return larger - smaller if same else smaller - larger


class Cues:
    """The cues that the choice of utterances can even out, as a design is dealt."""

    def __init__(self) -> None:
        self._cues: dict[Gap, Cue] = {noise_gap: Cue(), duration_gap: Cue()}

    def add(self, comparisons: Sequence[Comparison]) -> None:
        for gap, cue in self._cues.items():
            for a, b, same in comparisons:
                cue.add(gap(a, b), same)

    def tilt(self, comparisons: Sequence[Comparison]) -> float:
        """How far the cues would be from telling nothing, with these comparisons added."""
        aucs = (cue.auc((gap(a, b), same) for a, b, same in comparisons) for gap, cue in self._cues.items())
        return sum(max(abs(auc - 0.5) - TOLERANCE, 0) ** 2 for auc in aucs if auc is not None)
