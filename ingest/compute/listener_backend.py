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

# Who a stimulus stands for: its speaker or, as a negative number, the utterance that it is or was cut from.
_VOICE = pl.coalesce("speaker_id", -pl.coalesce("source_id", "id"))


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
        """The fold to leave out for each stimulus, whichever study it is in."""
        voices = stimuli.rows.select("corpus_id", "speaker_id", voice=_VOICE)
        heard = reader.read(schema.speaker, ["id", "corpus_id", "key"], id=self.folds["speaker_id"])
        heard = heard.join(self.folds, left_on="id", right_on="speaker_id")
        found = heard.select(voice="id", fold="fold")
        elsewhere = pl.col("speaker_id").is_null() | ~pl.col("corpus_id").is_in(heard["corpus_id"].implode())
        if len(others := voices.filter(elsewhere)["voice"].unique()):
            found = pl.concat([found, *_namesakes(reader, heard, others)]).unique("voice", keep="first")
        return voices["voice"].replace_strict(*found, default=UNHEARD, return_dtype=pl.Int64).to_numpy()


def _namesakes(reader: Reader, heard: pl.DataFrame, voices: pl.Series) -> list[pl.DataFrame]:
    """Each `voice` that may be a `heard` speaker loaded again, with their `fold`, from the surest sign.

    The signs are the same stretch of the same audio, the same speaker's key, and the same utterance's key.
    """
    utterance, whole = schema.utterance.c, pl.col("channel").fill_null(0)
    theirs = with_audio(reader, reader.among(utterance.speaker_id, heard["id"])).with_columns(whole)
    theirs = theirs.join(heard.select("fold", speaker_id="id"), on="speaker_id")
    ours = with_audio(
        reader, reader.among(utterance.speaker_id, voices) | reader.among(utterance.id, -voices)
    )
    ours = ours.with_columns(whole, voice=pl.coalesce("speaker_id", -pl.col("id")))
    overlap = (pl.col("start_s") < pl.col("end_s_right")) & (pl.col("start_s_right") < pl.col("end_s"))
    signs = (
        ours.join(theirs, on=["checksum", "channel"]).filter(overlap),
        reader.read(schema.speaker, ["id", "key"], id=voices).rename({"id": "voice"}).join(heard, on="key"),
        ours.join(theirs, on="key"),
    )
    return [each.select("voice", "fold").sort("fold") for each in signs]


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
