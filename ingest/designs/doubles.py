"""Telling which of a design's speakers may be one person under two names."""

import logging
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from ...analysis.designs.material import MayBeOnePerson, Speaker, never
from ...analysis.neighbours import SpeakerMeans, speaker_means
from ...store import schema
from ...store.reader import Reader
from ...store.vectors import read_vectors

log = logging.getLogger(__name__)

SAMPLED_SPEAKERS, SAMPLED_UTTERANCES = 60, 10


def doubles(reader: Reader, speakers: Sequence[Speaker], model: str | None = None) -> MayBeOnePerson:
    """Judge by `model`, and by the stored model that best tells these speakers apart.

    The result reads vectors as it needs them, so it lasts as long as the reader.
    """
    models = reader.read(schema.model).sort("id").to_dicts()
    sample = speakers[:: -(-len(speakers) // SAMPLED_SPEAKERS)] if speakers else []
    known = [(found, row["id"]) for row in models if (found := _separation(reader, row, sample)) is not None]
    sharpest = max(known)[1] if known else None
    judges = [row for row in models if row["id"] == sharpest or row["name"] == model]
    if not judges:
        log.warning(
            "These speakers have no vectors, so nothing checked whether two of them are one person. "
            "Run `earwitness embed` first."
        )
        return never

    @cache
    def voice(judge: int, speaker: Speaker) -> SpeakerMeans:
        return _means(reader, judges[judge], [speaker])

    def may_be_one_person(a: Speaker, b: Speaker) -> bool:
        for judge in range(len(judges)):
            ours, theirs = voice(judge, a), voice(judge, b)
            both = SpeakerMeans(np.vstack([ours.means, theirs.means]), np.append(ours.counts, theirs.counts))
            if len(both.counts) == 2 and both.may_be_one_person(np.array([0]), np.array([1]))[0]:
                return True
        return False

    return may_be_one_person


def _separation(reader: Reader, model: Mapping[str, Any], sample: Sequence[Speaker]) -> float | None:
    """By how many SDs speakers are further from each other than from themselves. None without vectors."""
    means = _means(reader, model, sample, SAMPLED_UTTERANCES)
    if (count := len(means.counts)) < max(len(sample) / 2, 2):
        return None
    own = means.own_distances(np.flatnonzero(means.counts > 1))
    between = means.distances(*np.triu_indices(count, 1))
    return float((between.mean() - own.sum() / max(len(own), 1)) / (between.std() + 1e-6))


def _means(
    reader: Reader, model: Mapping[str, Any], speakers: Sequence[Speaker], most: int | None = None
) -> SpeakerMeans:
    """Those of the speakers who have vectors, from up to `most` utterances each."""
    rows = [(u.id, speaker.id) for speaker in speakers for u in speaker.utterances[:most]]
    ids, owners = np.array(rows, dtype=np.int64).reshape(-1, 2).T
    found, vectors = read_vectors(reader, model, pl.Series(ids))
    return speaker_means(vectors, np.unique(owners[np.asarray(found)], return_inverse=True)[1])
