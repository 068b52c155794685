"""Using a back end that was fitted to listeners, on pairs of recordings or on pairs of speakers."""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from ...analysis.listener_model import UNHEARD, ListenerModel
from ...analysis.similarity import Indices, Vectors
from ...store import schema
from ...store.dependence.answers import LISTENERS
from ...store.errors import UserError
from ...store.reader import Reader
from ..audio.utterances import with_audio
from .cues import Cues
from .stimuli import Stimuli
from .trained import load_trained

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ListenerBackend:
    """`folds` has the `speaker_id` and `fold` of each speaker of the `study` that it was fitted to."""

    name: str
    study: str
    cues: Cues
    model: ListenerModel
    folds: pl.DataFrame

    @classmethod
    def load(cls, reader: Reader, name: str) -> "ListenerBackend":
        """Raises UserError if there is none of that name."""
        row, arrays = load_trained(reader, LISTENERS, name)
        settings = json.loads(row["settings"])
        folds = pl.DataFrame({column: arrays.pop(column) for column in ("speaker_id", "fold")})
        return cls(name, settings["study"], Cues(**settings["cues"]), ListenerModel(**arrays), folds)

    def folds_of(self, reader: Reader, stimuli: Stimuli) -> Indices:
        """The fold to leave out for each stimulus, whichever study it is in.

        A person can be in several corpora, so a speaker with the same key or audio has that fold too.
        """

        def speakers(ids: pl.Series) -> pl.DataFrame:
            rows = reader.read(schema.speaker, ["id", "corpus_id", "key"], id=ids.drop_nulls().unique())
            return rows.rename({"id": "speaker_id"})

        def audio(rows: pl.DataFrame) -> pl.DataFrame:
            spans = with_audio(reader, reader.among(schema.utterance.c.speaker_id, rows["speaker_id"]))
            return spans.select("speaker_id", "checksum", "start_s", "end_s", pl.col("channel").fill_null(0))

        heard = speakers(self.folds["speaker_id"]).join(self.folds, on="speaker_id")
        asked = speakers(stimuli.rows["speaker_id"])
        found = asked.join(heard, on="key").select("speaker_id", "fold")
        if (
            others := asked.join(found, on="speaker_id", how="anti").join(heard, on="corpus_id", how="anti")
        ).height:
            copies = audio(others).join(
                audio(heard).join(self.folds, on="speaker_id"), on=["checksum", "channel"]
            )
            overlap = (pl.col("start_s") < pl.col("end_s_right")) & (
                pl.col("start_s_right") < pl.col("end_s")
            )
            found = pl.concat([found, copies.filter(overlap).select(found.columns)])
        found = found.group_by("speaker_id").min()
        return (
            stimuli.rows["speaker_id"]
            .replace_strict(*found, default=UNHEARD, return_dtype=pl.Int64)
            .to_numpy()
        )


def speaker_distances(
    reader: Reader, name: str, utterances: pl.DataFrame
) -> tuple[pl.DataFrame, Callable[[ArrayLike, ArrayLike], Vectors]]:
    """The utterances that have every cue, and a function from their speakers' ids to distances.

    A distance is the likeness that the two speakers' means are predicted to lose, so it is lowest for those
    whom people would confuse. Raises UserError for an unknown name, and where no utterance has every cue.
    """
    backend, stimuli = ListenerBackend.load(reader, name), Stimuli.read(reader, utterances["id"])
    traits = backend.cues.of(reader, stimuli)
    if not (complete := traits.complete).any():
        raise UserError(
            f"Back end {name!r} cannot compare these speakers. {backend.cues.lack(stimuli, traits)}"
        )
    if not complete.all():
        log.warning(f"Left out what back end {name!r} cannot compare. {backend.cues.lack(stimuli, traits)}")
    ids, numbers = np.unique(stimuli.rows.filter(complete)["speaker_id"].to_numpy(), return_inverse=True)
    means = traits.means(np.flatnonzero(complete), numbers)

    def distances(first: ArrayLike, second: ArrayLike) -> Vectors:
        a, b = np.broadcast_arrays(np.searchsorted(ids, first), np.searchsorted(ids, second))
        return backend.model.distances(means.differences(a.ravel(), b.ravel())).reshape(a.shape)

    return utterances.filter(complete[stimuli.places(utterances["id"])]), distances
