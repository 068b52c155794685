"""What a design is made from, and what it makes."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple


class DesignError(ValueError):
    """The corpus lacks something that the design needs. The message says what."""


class Utterance(NamedTuple):
    """A candidate stimulus. `source` stands for its recording session, or else its recording.

    Utterances with one `take` are copies of the same speech, through different microphones.
    """

    id: int
    text: str | None = None
    source: str | None = None
    take: int | None = None
    seconds: float | None = None
    snr: float | None = None


@dataclass(frozen=True, eq=False)
class Speaker:
    id: int
    key: str
    corpus: str
    sex: str | None
    variety: str | None
    utterances: Sequence[Utterance]

    def without_copies(self) -> "Speaker":
        """The speaker with only the first copy of each take, since a copy is trivially the same voice."""
        first = {utterance.take: utterance for utterance in reversed(self.utterances)}
        return replace(self, utterances=[u for u in self.utterances if u.take is None or first[u.take] is u])


@dataclass(frozen=True)
class Cast:
    """A target speaker and their foils, nearest first, with how far each foil is from the target.

    `passed_over` has each speaker who would have been a foil, and whom in the cast they may be.
    """

    target: Speaker
    foils: Sequence[Speaker]
    distances: Sequence[float] = ()
    passed_over: Sequence[tuple[Speaker, Speaker]] = ()


@dataclass(frozen=True)
class PlannedTrial:
    """A trial's utterances in the order in which they are shown. A lineup's probe comes first.

    Trials with one `bundle` balance each other, so they go into one list.
    """

    stimuli: tuple[int, ...]
    target: int | None = None
    condition: str | None = None
    item: str | None = None
    block: int | None = None
    bundle: Hashable = None
    list_number: int | None = None


MayBeOnePerson = Callable[[Speaker, Speaker], bool]
Owners = Mapping[int, Speaker]  # by the id of each utterance


def heard_in(
    trials: Sequence[PlannedTrial], speakers: Sequence[Speaker]
) -> tuple[dict[int, Utterance], Owners]:
    """The trials' utterances and their speakers, both by the utterance's id."""
    heard = {stimulus for trial in trials for stimulus in trial.stimuli}
    said = [(u, speaker) for speaker in speakers for u in speaker.utterances if u.id in heard]
    return {u.id: u for u, _ in said}, {u.id: speaker for u, speaker in said}


def never(a: Speaker, b: Speaker) -> bool:
    """The `MayBeOnePerson` that suspects nobody."""
    return False


def same_text(a: Utterance, b: Utterance) -> bool:
    return a.text is not None and a.text == b.text


def same_source(a: Utterance, b: Utterance) -> bool:
    return a.source is not None and a.source == b.source
