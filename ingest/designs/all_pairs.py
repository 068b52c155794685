"""The design that pairs every selected utterance with every other, for evaluating machines."""

from math import comb, isqrt

import numpy as np
import polars as pl

from ...store.batch import Batch
from ...store.errors import UserError
from ...store.folder import Store
from ...store.tasks import SAME_DIFFERENT
from ..studies.trials.storing import store_trials
from ..tally import Tally
from .storing import Request, study_of

MOST_PAIRS = 5_000_000


def design_all_pairs(store: Store, batch: Batch, request: Request) -> Tally:
    """Store each unordered pair once, unless it is two copies of one take.

    Raises UserError for no pairs, or over `MOST_PAIRS`.
    """
    with store.reading() as reader:
        ids, takes = (column.to_numpy() for column in request.select(reader).select("id", "take"))
    if len(set(takes)) < 2:
        raise UserError("Pairs need at least two utterances, and only one is selected, or copies of one.")
    if (pairs := comb(len(ids), 2)) > MOST_PAIRS:
        raise UserError(
            f"{len(ids):,} utterances make {pairs:,} pairs, and the limit is {MOST_PAIRS:,} "
            f"({(1 + isqrt(1 + 8 * MOST_PAIRS)) // 2:,} utterances). Select fewer with --where, or load a "
            "list with `earwitness ingest trials`."
        )
    first, second = np.triu_indices(len(ids), 1)
    trials = (
        pl.DataFrame({"a_id": ids[first], "b_id": ids[second]})
        .filter(takes[first] != takes[second])
        .with_columns(task=pl.lit(SAME_DIFFERENT.name))
    )
    del first, second
    with batch.transaction() as transaction:
        stored = store_trials(transaction, study_of(transaction, request), trials)
    return Tally.of("trials", stored, {"two microphones' copies of one take": pairs - trials.height})
