"""Voice twins by a back end that was fitted to listeners: the pairs whom people would confuse.

They are found afresh each time and never stored, since they change whenever the back end is fitted again.
"""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import polars as pl

from ...analysis.designs.material import Speaker
from ...analysis.designs.twins import Likeness, Twins
from ...analysis.neighbours import mutual_neighbours
from ...analysis.similarity import Vectors
from ...store.folder import Store
from ...store.reader import Reader
from ..compute.listener_backend import ListenerBackend, speaker_distances
from ..compute.stimuli import Stimuli
from .doubles import doubles
from .speakers import as_speakers, playable
from .storing import Request


def list_confusable(
    store: Store, corpus: str, backend: str, where: Sequence[str]
) -> list[tuple[Twins, bool]]:
    """The pairs, closest first, each with whether it may be one person."""
    with store.reading() as reader:
        speakers, pairs = confusable(reader, Request("", [corpus], where), backend)
        may_be_one_person = doubles(reader, speakers)
        return [(pair, may_be_one_person(pair.first, pair.second)) for pair in pairs]


def confusable(reader: Reader, request: Request, backend: str) -> tuple[list[Speaker], list[Twins]]:
    """The speakers whom the back end can compare, and the pairs who are each other's nearest, closest first.

    Just those pairs of one corpus and sex form a cluster of two at some radius, which is their distance.
    """
    utterances, distances = speaker_distances(reader, backend, playable(reader, request))
    speakers = [speaker.without_copies() for speaker in as_speakers(utterances)]

    def group(speaker: Speaker) -> tuple[str, str]:
        return speaker.corpus, speaker.sex or ""

    pairs = []
    for _, members in groupby(sorted(speakers, key=group), group):
        own = {speaker.id: speaker for speaker in members}
        found = mutual_neighbours(np.array(list(own)), distances)
        pairs += [Twins(own[first], own[second], distance) for first, second, distance in found]
    return speakers, sorted(pairs, key=lambda pair: pair.epsilon)


def likeness_by(reader: Reader, name: str) -> Likeness:
    backend = ListenerBackend.load(reader, name)

    def likeness(a: Speaker, b: Speaker) -> Vectors:
        ours, theirs = (pl.Series([utterance.id for utterance in each.utterances]) for each in (a, b))
        stimuli = Stimuli.read(reader, ours, theirs)
        rows, columns = np.meshgrid(stimuli.places(ours), stimuli.places(theirs), indexing="ij")
        differences = backend.cues.of(reader, stimuli).differences(rows.ravel(), columns.ravel())
        return -backend.model.distances(differences).reshape(rows.shape)

    return likeness
