"""The stimuli of some pairs, and their vectors. An enrolment is made of its members."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from ...analysis.similarity import Backend, Indices, Voices, blocks
from ...store import schema
from ...store.batch import Batch
from ...store.errors import UserError
from ...store.folder import Store
from ...store.reader import Reader
from ...store.vectors import VECTORS_PER_READ, read_vectors
from .embed import embed_utterances

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stimuli:
    """`rows` of the utterance table in the order of their ids, and the `members` of the enrolments."""

    rows: pl.DataFrame
    members: pl.DataFrame

    @classmethod
    def read(cls, reader: Reader, *ids: pl.Series) -> "Stimuli":
        columns = ["id", "corpus_id", "key", "kind", "speaker_id", "source_id"]
        rows = reader.read(schema.utterance, columns, id=pl.concat([each.unique() for each in ids]).unique())
        enrolments = rows.filter(kind="enrolment")["id"]
        members = reader.read(
            schema.enrolment_member, ["enrolment_id", "utterance_id"], enrolment_id=enrolments
        )
        return cls(rows, members)

    @property
    def with_members(self) -> pl.Series:
        """The ids of all that may have audio."""
        return pl.concat([self.rows["id"], self.members["utterance_id"]]).unique()

    def places(self, ids: pl.Series) -> Indices:
        """The row of each of these stimuli."""
        return _positions(self.rows["id"], ids)

    def embed(self, store: Store, batch: Batch, model: Mapping[str, Any]) -> None:
        """Embed the audio that has no vector yet, such as a design's clips. Vectors of changed files go."""
        try:
            outcome = embed_utterances(store, batch, model, self.with_members)
        except UserError as error:  # The vectors that are stored can still be scored.
            log.warning(f"Cannot embed the stimuli that have no vector. {error}")
            return
        if outcome.added:
            log.info(f"Embedded {outcome.added:,} stimuli that had no vector of model {model['name']!r}.")
        for key, reason in islice(outcome.failures.items(), 5):
            log.warning(f"Cannot embed {key!r}: {reason}.")

    def voices(self, reader: Reader, model: Mapping[str, Any], backend: Backend) -> Voices:
        """A voice for each stimulus, with a count of 0 where a vector is missing.

        An enrolment without a vector of its own is the sum of its members, if they all have one.
        """
        ids, blank = self.rows["id"], backend.project(np.zeros((1, model["dimensions"]), dtype=np.float32))
        voices = Voices(np.zeros((len(ids), blank.shape[1]), blank.dtype), np.zeros(len(ids), np.int64))
        for block in blocks(len(ids), VECTORS_PER_READ):
            found, vectors = read_vectors(reader, model, ids[block])
            voices.sums[block][found] = backend.project(vectors)
            voices.counts[block] = found
        members = self.members.filter(voices.counts[self.places(self.members["enrolment_id"])] == 0)
        member_ids = members["utterance_id"].unique().sort()
        found, vectors = read_vectors(reader, model, member_ids)
        owners, places = self.places(members["enrolment_id"]), _positions(member_ids, members["utterance_id"])
        complete = ~np.isin(owners, owners[~found[places]])
        owners, rows = owners[complete], np.cumsum(found)[places[complete]] - 1
        for block in blocks(len(rows)):
            np.add.at(voices.sums, owners[block], backend.project(vectors[rows[block]]))
        np.add.at(voices.counts, owners, 1)
        return voices


def _positions(ordered: pl.Series, ids: pl.Series) -> Indices:
    """Where each id stands in a list of distinct ones."""
    return ids.replace_strict(ordered, np.arange(len(ordered)), return_dtype=pl.Int64).to_numpy()
