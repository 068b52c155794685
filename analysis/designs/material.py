"""What a design is made from, and what it makes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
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
    """A target speaker and their foils, nearest first."""

    target: Speaker
    foils: Sequence[Speaker]


@dataclass(frozen=True)
class PlannedTrial:
    """A trial's utterances in the order in which they are shown. A lineup's probe comes first."""

    stimuli: tuple[int, ...]
    target: int | None = None
    condition: str | None = None
    item: str | None = None
    block: int | None = None


def same_text(a: Utterance, b: Utterance) -> bool:
    return a.text is not None and a.text == b.text


def same_source(a: Utterance, b: Utterance) -> bool:
    return a.source is not None and a.source == b.source


class Rota:
    """Deals out utterances so that each is heard about as often as its speaker's others."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.uses: Counter[int] = Counter()

    def deal(self, options: Sequence[Utterance], beside: Sequence[Utterance] = ()) -> Utterance:
        """Take the least used option that is not `beside`, avoiding their texts and then their sessions."""
        chosen = min(
            (option for option in options if option not in beside),
            key=lambda option: (
                any(same_text(option, other) for other in beside),
                any(same_source(option, other) for other in beside),
                self.uses[option.id],
                self.random.random(),
            ),
        )
        self.uses[chosen.id] += 1
        return chosen
