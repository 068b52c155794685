"""Searching a corpus for voice twins, and storing the pairs."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from ...analysis.neighbours import closest_pairs, speaker_means
from ...analysis.twins import default_epsilons, find_twins
from ...store import schema
from ...store.batch import Batch
from ...store.errors import UserError, examples
from ...store.folder import Store
from ...store.transaction import Transaction
from ..corpora.selection import (
    select_utterances,
    warn_of_unknown_sex,
    with_speakers,
    with_takes,
    with_vectors,
)
from ..progress import progress

log = logging.getLogger(__name__)

MOST_EPSILONS = 50
PAIRS_CHECKED_FOR_ONE_PERSON = 1000
KEY = ["speaker_a_id", "speaker_b_id"]


@dataclass(frozen=True)
class TwinSearch:
    """The grid, and the `pairs` found, best first, with what storing them did."""

    epsilons: Sequence[float]
    pairs: pl.DataFrame
    added: int
    updated: int
    unchanged: int


def search_twins(
    store: Store,
    batch: Batch,
    corpus: str,
    model: str,
    epsilons: Sequence[float] = (),
    where: Sequence[str] = (),
) -> TwinSearch:
    """Search within each sex, on a grid that by default comes from the data.

    Raises UserError for a bad grid, and where no two speakers of one sex have two vectors each.
    """
    if len(epsilons) > MOST_EPSILONS or not all(0 < epsilon <= 2 for epsilon in epsilons):
        raise UserError(f"Give at most {MOST_EPSILONS} values of --epsilon, each above 0 and at most 2.")
    with store.reading() as reader:
        row = reader.named(schema.model, model)
        selected = with_takes(reader, with_speakers(select_utterances(reader, corpus, where)))
        # Two copies of one take would pass for a speaker whose utterances are very alike.
        selected = selected.filter(pl.col("take").is_first_distinct()).sort("sex", "speaker", "key")
        utterances, vectors = with_vectors(reader, row, selected)
    speakers = utterances.group_by("speaker_id", "speaker", "sex", maintain_order=True).len()
    if speakers.filter(pl.col("len") >= 2)["sex"].is_unique().all():
        raise UserError(
            f"Twins need two speakers of one sex with two utterances each, and corpus {corpus!r} has no such "
            f"pair among {speakers.height:,} selected speakers."
        )
    warn_of_unknown_sex(utterances)
    numbers = utterances["speaker_id"].rle_id().cast(pl.Int64).to_numpy()
    ends = utterances["sex"].rle().struct.field("len").cum_sum().to_list()
    sexes = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]
    grid = sorted(set(epsilons)) or default_epsilons([(vectors[sex], numbers[sex]) for sex in sexes])
    if not grid:
        raise UserError(
            "Different speakers have identical vectors, so there is no default grid. Give --epsilon."
        )

    with progress("twins", len(vectors)) as advance:
        found = [
            (
                twins.first,
                twins.second,
                twins.epsilon,
                utterances["id"][sex].gather(list(twins.members)).to_list(),
            )
            for sex in sexes
            for twins in find_twins(vectors[sex], numbers[sex], grid, advance)
        ]
    types = {"a": pl.Int64, "b": pl.Int64, "epsilon": pl.Float64, "utterance_id": pl.List(pl.Int64)}
    pairs = pl.DataFrame(found, schema=types, orient="row")
    means, a, b = speaker_means(vectors, numbers), pairs["a"].to_numpy(), pairs["b"].to_numpy()
    pairs = pairs.with_columns(
        speaker_a_id=speakers["speaker_id"].gather(a),
        speaker_b_id=speakers["speaker_id"].gather(b),
        speaker_a=speakers["speaker"].gather(a),
        speaker_b=speakers["speaker"].gather(b),
        sex=speakers["sex"].gather(a),
        distance=means.distances(a, b),
        suspect=means.may_be_one_person(a, b),
        model_id=row["id"],
    ).sort("epsilon", "distance", "speaker_a")

    a, b = closest_pairs(means, PAIRS_CHECKED_FOR_ONE_PERSON)
    close = means.may_be_one_person(a, b)
    if close.any():
        names = (
            speakers["speaker"].gather(a[close]) + " and " + speakers["speaker"].gather(b[close])
        ).to_list()
        log.warning(
            "Some speakers are as close to each other as to themselves, and may be one person under two "
            f"names. Listen to {examples(names)}."
        )
    with batch.transaction() as transaction:
        added, updated = _store(transaction, row["id"], utterances["corpus_id"][0], pairs)
    return TwinSearch(grid, pairs, added, updated, pairs.height - added - updated)


def _store(transaction: Transaction, model_id: int, corpus_id: int, pairs: pl.DataFrame) -> tuple[int, int]:
    """Add new pairs, and keep each at its lowest ε. Replacing leaves the corpus with these pairs alone."""
    speakers = transaction.read(schema.speaker, ["id"], corpus_id=corpus_id)["id"]
    stored = transaction.read(schema.twin, model_id=model_id, speaker_a_id=speakers)
    earlier = stored.join(pairs, on=KEY, how="anti")["id"]
    both = pairs.join(stored, on=KEY, suffix="_before")
    superseded = pl.col("epsilon") < pl.col("epsilon_before")
    if transaction.replace:
        moved = (pl.col("distance") - pl.col("distance_before")).abs() > 1e-9
        superseded = (pl.col("epsilon") != pl.col("epsilon_before")) | moved
    elif len(earlier):
        log.warning(f"{len(earlier):,} pairs from earlier searches stay stored. --replace would drop them.")
    dropped = pl.concat([both.filter(superseded)["id"], earlier if transaction.replace else earlier.clear()])
    transaction.delete(
        schema.twin_member, transaction.read(schema.twin_member, ["id"], twin_id=dropped)["id"]
    )
    transaction.delete(schema.twin, dropped)
    fresh = pairs.join(both.filter(~superseded), on=KEY, how="anti", maintain_order="left")
    members = transaction.insert(schema.twin, fresh).select("utterance_id", twin_id="id")
    transaction.insert(schema.twin_member, members.explode("utterance_id").drop_nulls())
    return pairs.height - both.height, both.filter(superseded).height
