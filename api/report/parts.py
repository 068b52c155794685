"""What a report is made of. Sections return these, and the template lays them out."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Panel:
    """A drawing as wide as a journal's column."""

    title: str
    svg: bytes
    spots: Sequence["Spot"] = ()


@dataclass(frozen=True)
class Voice:
    """A table's cell that names a speaker, an utterance, or both.

    With an id it can be played. With a corpus, a served page links a speaker of the study to their page.
    """

    speaker: str | None
    utterance: str | None = None
    playable_id: int | None = None
    corpus: str | None = None


@dataclass(frozen=True)
class Spot:
    """A part of a panel that plays a voice, if the page has its sound. It is placed in shares of it."""

    left: float
    bottom: float
    width: float
    height: float
    voice: Voice


@dataclass(frozen=True)
class Table:
    """Its first `labels` columns are text, and the rest are numbers.

    One that `is_long` opens with its first rows, and the reader can sort it and ask for more.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str | Voice]]
    labels: int = 1
    caption: str = ""
    is_long: bool = False


@dataclass(frozen=True)
class Exhibit:
    """A figure or a table, with how to read it, what it counts, and the rows behind it."""

    slug: str
    title: str
    reading: str
    counts: str
    data: pl.DataFrame
    panels: Sequence[Panel] = ()
    table: Table | None = None
    searched: Sequence[Table] = ()  # tables under one box that searches their first columns


@dataclass(frozen=True)
class Lacking:
    """An exhibit for which the study lacks the data: why, and the arguments of a command that supplies it."""

    title: str
    why: str
    command: str | None = None


@dataclass(frozen=True)
class Answer:
    """One of the answers at the top: a number, what it is, and some sentences."""

    number: str
    meaning: str
    sentences: Sequence[str]


@dataclass(frozen=True)
class Section:
    """A question. An exhibit that belongs to another kind of study, such as another task's, is None."""

    slug: str
    question: str
    exhibits: Sequence[Exhibit | Lacking | None]
    answer: Answer | None = None

    @property
    def shown(self) -> list[Exhibit]:
        return [exhibit for exhibit in self.exhibits if isinstance(exhibit, Exhibit)]

    @property
    def lacking(self) -> list[Lacking]:
        """One for each reason, under the titles of all the exhibits that it keeps out."""
        titles: dict[tuple[str, str | None], list[str]] = {}
        for exhibit in self.exhibits:
            if isinstance(exhibit, Lacking):
                titles.setdefault((exhibit.why, exhibit.command), []).append(exhibit.title)
        return [Lacking(" · ".join(names), *reason) for reason, names in titles.items()]
