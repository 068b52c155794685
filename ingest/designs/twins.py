"""The voice twin experiment, from the pairs that a search stored."""

import logging
from dataclasses import replace

import polars as pl

from ...analysis.designs.material import Speaker, never
from ...analysis.designs.twins import Twins, choose_twins, twin_trials
from ...analysis.similarity import Vectors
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
    store: Store, batch: Batch, request: Request, model: str, per_group: int
) -> tuple[list[Twins], Design]:
    """Store six trials for each of up to `per_group` twin pairs of each corpus and sex.

    Pairs that may be one person are passed over unless the request keeps suspects.
    Raises UserError if a corpus has no usable pair, or nobody to contrast a pair with.
    """
    with store.reading() as reader:
        row = reader.named(schema.model, model)
        speakers = {speaker.id: speaker for speaker in as_speakers(playable(reader, request))}
        stored = reader.read(schema.twin, model_id=row["id"])
        selected = stored.filter(
            pl.col(side).is_in(list(speakers)) for side in ("speaker_a_id", "speaker_b_id")
        )
        usable = selected.filter(request.keep_suspects | ~pl.col("suspect"))
        if doubtful := selected.height - usable.height:
            log.warning(
                f"Passed over {doubtful:,} pairs that may be one person. --keep-suspects uses them too."
            )
        pairs = choose_twins(_candidates(reader, usable, speakers), per_group, request.seed)
        if lacking := sorted(set(request.corpora) - {pair.first.corpus for pair in pairs}):
            raise UserError(
                f"Corpus {lacking[0]!r} has no usable twin pair for model {model!r}. A pair needs one "
                "language variety, and two selected utterances each. `earwitness twins` finds pairs."
            )

        def vectors(speaker: Speaker) -> Vectors:
            found, matrix = read_vectors(reader, row, pl.Series([u.id for u in speaker.utterances]))
            if not found.all():
                raise UserError(
                    f"Speaker {speaker.key!r} has lost vectors. Run `earwitness twins --replace`."
                )
            return matrix

        twinned = {*stored["speaker_a_id"], *stored["speaker_b_id"]}
        strangers = [speaker.without_copies() for speaker in speakers.values() if speaker.id not in twinned]
        voices = [*strangers, *(twin for pair in pairs for twin in (pair.first, pair.second))]
        may_be_one_person = never if request.keep_suspects else doubles(reader, voices, model)
        with planning():
            trials = twin_trials(pairs, strangers, vectors, request.seed, may_be_one_person)
    return pairs, store_design(store, batch, request, SAME_DIFFERENT, "twins", trials, voices)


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
