"""Who sounds like whom, by a model's vectors. These read the system of record, which alone holds vectors."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np
import polars as pl

from ...analysis.neighbours import SpeakerMeans, closest_pairs, nearest
from ...analysis.similarity import Indices, Vectors, add_by_group, blocks, unit
from ...store.errors import UserError, unknown
from ...store.layout import has_database
from ...store.quoting import literal
from .. import deadline
from ..declared import RowType
from ..questions import Texts, key_conditions, listed
from ..snapshot import Snapshot
from .scored import require_within

if TYPE_CHECKING:
    from ...store.reader import Reader

MOST_ROWS = 10_000
MOST_IN_A_MATRIX = 300
VECTORS_AT_ONCE = 20_000

Corpus = Annotated[str, "The corpus's name."]
Model = Annotated[str, "The embedding model's name."]
First = Annotated[int, "How many, from the nearest. At most 10,000."]

DISTANCE = RowType(
    "SpeakerDistance",
    "How far apart two speakers are.",
    speaker_a="text!: The first speaker's key.",
    speaker_b="text!: The second speaker's key.",
    sex_a="text: The first speaker's sex.",
    sex_b="text: The second speaker's sex.",
    distance="float: The mean of 1 - cosine between their utterances.",
    may_be_one_person="bool!: Whether they are as close to each other as one of them is to themselves.",
)
NEAR = RowType(
    "NearUtterance",
    "An utterance near another.",
    utterance="text!: The utterance's key.",
    speaker="text: Its speaker's key.",
    sex="text: That speaker's sex.",
    distance="float!: 1 - cosine.",
)


@dataclass(frozen=True)
class _Speakers:
    """A corpus's speakers who have vectors, with `speaker` and `sex` in the order of their `means`."""

    names: pl.DataFrame
    means: SpeakerMeans

    def position(self, key: str) -> int:
        if (found := self.names["speaker"].index_of(key)) is None:
            raise unknown("speaker with vectors called", key, self.names["speaker"])
        return found

    def pairs(self, first: Indices, second: Indices) -> pl.DataFrame:
        own, flagged = self.means.own_distances(first), self.means.may_be_one_person(first, second)
        distances = np.where(first == second, own, self.means.distances(first, second))
        return pl.DataFrame(
            {
                "speaker_a": self.names["speaker"].gather(first),
                "speaker_b": self.names["speaker"].gather(second),
                "sex_a": self.names["sex"].gather(first),
                "sex_b": self.names["sex"].gather(second),
                "distance": pl.Series(distances, nan_to_null=True),
                "may_be_one_person": flagged & (first != second),
            }
        )


def nearest_speakers(
    snapshot: Snapshot,
    corpus: Corpus,
    model: Model,
    speaker: Annotated[str, "The speaker's key."],
    *,
    first: First = 10,
    same_sex: Annotated[bool, "Only speakers of their sex."] = False,
) -> Annotated[pl.DataFrame, DISTANCE]:
    """The speakers nearest to one, who is the first of each pair."""
    require_within("first", first, 1, MOST_ROWS)
    speakers = _speakers(snapshot, corpus, model)
    own, sexes = speakers.position(speaker), speakers.names["sex"]
    distances = speakers.means.distances(np.array([own]), np.arange(len(sexes)))
    distances[own] = np.inf
    if same_sex:
        distances[sexes.ne_missing(sexes[own]).to_numpy()] = np.inf
    others = nearest(distances, first)
    return speakers.pairs(np.full(len(others), own), others)


def closest_speakers(
    snapshot: Snapshot, corpus: Corpus, model: Model, *, first: First = 100
) -> Annotated[pl.DataFrame, DISTANCE]:
    """A corpus's closest pairs of speakers."""
    require_within("first", first, 1, MOST_ROWS)
    speakers = _speakers(snapshot, corpus, model)
    return speakers.pairs(*closest_pairs(speakers.means, first))


def speaker_distances(
    snapshot: Snapshot,
    corpus: Corpus,
    model: Model,
    *,
    speakers: Annotated[Texts, "Up to 300 keys. Default: the whole corpus."] = None,
) -> Annotated[pl.DataFrame, DISTANCE]:
    """Every cell of a speaker-distance matrix. The diagonal holds each speaker's distance from themselves."""
    named = list(dict.fromkeys(listed(speakers)))
    if (count := len(named) or _count_speakers(snapshot, corpus, model)) > MOST_IN_A_MATRIX:
        raise UserError(
            f"A matrix takes at most {MOST_IN_A_MATRIX} speakers, and these are {count:,}. Name some in "
            "`speakers`, or ask for the closest speakers."
        )
    known = _speakers(snapshot, corpus, model, named)
    chosen = np.array([known.position(key) for key in named or known.names["speaker"]])
    return pl.concat(known.pairs(np.full(len(chosen), row), chosen) for row in chosen)


def nearest_utterances(
    snapshot: Snapshot,
    corpus: Corpus,
    model: Model,
    utterance: Annotated[str, "The utterance's key."],
    *,
    first: First = 10,
    other_speakers: Annotated[bool, "Leave out its speaker's own."] = False,
) -> Annotated[pl.DataFrame, NEAR]:
    """The utterances nearest to one."""
    require_within("first", first, 1, MOST_ROWS)
    everything = _utterances(snapshot, corpus, model)
    own = everything.filter(utterance=utterance)
    probe = [vectors[0] for _, vectors in _unit_vectors(snapshot, model, own) if len(vectors)]
    if not probe:
        raise UserError(f"Corpus {corpus!r} has no utterance {utterance!r} with a vector of model {model!r}.")
    others = everything.filter(pl.col("kind") == "speech", pl.col("utterance") != utterance)
    if other_speakers and own["speaker"].count():
        others = others.filter(pl.col("speaker").ne_missing(own["speaker"].item()))
    distances = np.full(others.height, np.inf)
    for rows, vectors in _unit_vectors(snapshot, model, others):
        distances[rows] = np.maximum(1 - vectors @ probe[0], 0)
    best = nearest(distances, first)
    return (
        others[best].select("utterance", "speaker", "sex").with_columns(distance=pl.Series(distances[best]))
    )


def _speakers(snapshot: Snapshot, corpus: str, model: str, among: Sequence[str] = ()) -> _Speakers:
    """All the corpus's speakers, or those `among` some keys, which spares reading the others' vectors."""

    def compute() -> _Speakers:
        utterances = _utterances(snapshot, corpus, model).filter(kind="speech").drop_nulls("speaker")
        if among:
            everyone = set(utterances["speaker"].unique())
            if missing := [key for key in among if key not in everyone]:
                raise unknown("speaker with vectors called", missing[0], everyone)
            utterances = utterances.filter(pl.col("speaker").is_in(among))
        names = utterances.select("speaker", "sex").unique().sort("speaker")
        numbers = utterances["speaker"].rank("dense").cast(pl.Int64).to_numpy() - 1
        width = snapshot.frame(f"SELECT dimensions FROM raw.model WHERE name = {literal(model)}").item()
        sums, counts = np.zeros((names.height, width)), np.zeros(names.height, np.int64)
        for rows, vectors in _unit_vectors(snapshot, model, utterances):
            add_by_group(sums, numbers[rows], vectors)
            np.add.at(counts, numbers[rows], 1)
        if not (known := counts > 0).any():
            who = "named speaker" if among else "speaker"
            raise UserError(f"No {who} of corpus {corpus!r} has a vector of model {model!r}.")
        return _Speakers(names.filter(known), SpeakerMeans(sums[known] / counts[known, None], counts[known]))

    return snapshot.cached(("speaker means", corpus, model, *among), compute)


def _utterances(snapshot: Snapshot, corpus: str, model: str) -> pl.DataFrame:
    key_conditions(snapshot, {"corpus": corpus, "model": model})
    return snapshot.frame(
        "SELECT u.id, u.key AS utterance, u.kind, s.key AS speaker, s.sex FROM raw.utterance AS u "
        "JOIN raw.corpus AS c ON c.id = u.corpus_id LEFT JOIN raw.speaker AS s ON s.id = u.speaker_id "
        f"WHERE c.name = {literal(corpus)} ORDER BY u.id"
    )


def _count_speakers(snapshot: Snapshot, corpus: str, model: str) -> int:
    """How many have a vector, found without reading any."""
    from ...store.vectors import count_speakers

    def count() -> int:
        key_conditions(snapshot, {"corpus": corpus, "model": model})
        with _reading(snapshot) as reader:
            return count_speakers(reader, corpus, model)

    return snapshot.cached(("speakers with vectors", corpus, model), count)


def _reading(snapshot: Snapshot) -> "AbstractContextManager[Reader]":
    from ...store.folder import Store

    if not has_database(snapshot.folder):
        raise UserError(
            "This needs the vectors, which a copy of analytics.duckdb lacks. Ask the store itself."
        )
    return Store.open(snapshot.folder).reading()


def _unit_vectors(
    snapshot: Snapshot, model: str, utterances: pl.DataFrame
) -> Iterator[tuple[Indices, Vectors]]:
    """The rows that have a vector, and those vectors, a part at a time."""
    from ...store import schema
    from ...store.vectors import read_vectors

    with _reading(snapshot) as reader:
        row = reader.named(schema.model, model)
        for block in blocks(utterances.height, VECTORS_AT_ONCE):
            deadline.check()
            found, vectors = read_vectors(reader, row, utterances["id"][block])
            yield block.start + np.flatnonzero(found), unit(vectors)
