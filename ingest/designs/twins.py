"""The voice twin experiment, from the pairs that a search stored or that a back end finds."""

import logging
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from ...analysis.designs.material import Speaker, never
from ...analysis.designs.twins import Likeness, Twins, choose_twins, twin_trials
from ...analysis.similarity import Vectors, unit
from ...store import schema
from ...store.batch import Batch
from ...store.errors import UserError
from ...store.folder import Store
from ...store.reader import Reader
from ...store.tasks import SAME_DIFFERENT
from ...store.vectors import read_vectors
from .doubles import doubles
from .speakers import as_speakers, playable
from .storing import Design, Request, planning, store_design

log = logging.getLogger(__name__)


def design_twins(
    store: Store, batch: Batch, request: Request, model: str, per_group: int, backend: str | None = None
) -> tuple[list[Twins], Design]:
    """Store six trials for each of up to `per_group` twin pairs of each corpus and sex.

    The pairs are those of a `backend`, or else those that a search with the `model` stored. Those that may be
    one person are passed over unless the request keeps suspects.
    Raises UserError if a corpus has no usable pair, or nobody to contrast a pair with.
    """
    with store.reading() as reader, planning():
        found = _by_listeners(reader, request, backend) if backend else _stored(reader, request, model)
        usable = [pair for pair in found.pairs if request.keep_suspects or pair not in found.suspects]
        if doubtful := len(found.pairs) - len(usable):
            log.warning(
                f"Passed over {doubtful:,} pairs that may be one person. --keep-suspects uses them too."
            )
        pairs = choose_twins(usable, per_group, request.seed)
        if lacking := sorted(set(request.corpora) - {pair.first.corpus for pair in pairs}):
            raise UserError(
                f"Corpus {lacking[0]!r} has no usable twin pair for {backend or model!r}. A pair needs one "
                "language variety, and two selected utterances each. `earwitness twins` finds pairs."
            )
        voices = [*found.strangers, *(twin for pair in pairs for twin in (pair.first, pair.second))]
        judge = None if backend else model
        may_be_one_person = never if request.keep_suspects else doubles(reader, voices, judge)
        trials = twin_trials(pairs, found.strangers, found.likeness, request.seed, may_be_one_person)
    return pairs, store_design(store, batch, request, SAME_DIFFERENT, "twins", trials, voices)


class _Found(NamedTuple):
    pairs: list[Twins]
    suspects: set[Twins]  # the pairs that may be one person
    strangers: list[Speaker]  # in no pair
    likeness: Likeness


def _by_listeners(reader: Reader, request: Request, backend: str) -> _Found:
    from .confusable import confusable, likeness_by  # which would make other designs slower to start

    speakers, pairs = confusable(reader, request, backend)
    may_be_one_person = doubles(reader, speakers)
    suspects = {pair for pair in pairs if may_be_one_person(pair.first, pair.second)}
    twinned = {twin for pair in pairs for twin in (pair.first, pair.second)}
    return _Found(pairs, suspects, [s for s in speakers if s not in twinned], likeness_by(reader, backend))


def _stored(reader: Reader, request: Request, model: str) -> _Found:
    row = reader.named(schema.model, model)
    speakers = {speaker.id: speaker for speaker in as_speakers(playable(reader, request))}
    stored = reader.read(schema.twin, model_id=row["id"])
    selected = stored.filter(pl.col(side).is_in(list(speakers)) for side in ("speaker_a_id", "speaker_b_id"))
    pairs = _candidates(reader, selected, speakers)
    doubtful = set(selected.filter("suspect").select("speaker_a_id", "speaker_b_id").iter_rows())
    twinned = {*stored["speaker_a_id"], *stored["speaker_b_id"]}

    def vectors(speaker: Speaker) -> Vectors:
        found, matrix = read_vectors(reader, row, pl.Series([u.id for u in speaker.utterances]))
        if not found.all():
            raise UserError(f"Speaker {speaker.key!r} has lost vectors. Run `earwitness twins --replace`.")
        return unit(matrix)

    return _Found(
        pairs,
        {pair for pair in pairs if (pair.first.id, pair.second.id) in doubtful},
        [speaker.without_copies() for speaker in speakers.values() if speaker.id not in twinned],
        lambda a, b: vectors(a) @ vectors(b).T,
    )


def _candidates(reader: Reader, pairs: pl.DataFrame, speakers: dict[int, Speaker]) -> list[Twins]:
    """Each twin keeps only the utterances of the pair's cluster, which passed the search's filters."""
    members = reader.read(schema.twin_member, ["twin_id", "utterance_id"], twin_id=pairs["id"])
    clusters = dict(members.group_by("twin_id").agg("utterance_id").iter_rows())
    candidates = []
    for pair in pairs.iter_rows(named=True):
        cluster = set(clusters.get(pair["id"], ()))
        first, second = (
            replace(speaker, utterances=[u for u in speaker.utterances if u.id in cluster]).without_copies()
            for speaker in (speakers[pair["speaker_a_id"]], speakers[pair["speaker_b_id"]])
        )
        candidates.append(Twins(first, second, pair["epsilon"]))
    return sorted(candidates, key=lambda twins: (twins.first.corpus, twins.first.key, twins.second.key))
