"""The same/different, lineup and sort designs, which all set target speakers among similar foils."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from ...analysis.designs.audit import audit
from ...analysis.designs.foils import Distances, Needs, choose_casts, standardised_distances
from ...analysis.designs.material import Cast, DesignError, PlannedTrial, Speaker, heard_in, never
from ...analysis.neighbours import speaker_means
from ...analysis.similarity import Vectors
from ...store import schema
from ...store.batch import Batch
from ...store.errors import UserError, examples
from ...store.filters import as_numbers
from ...store.folder import Store
from ...store.reader import Reader
from ...store.tasks import Task
from ..corpora.selection import field_values, with_vectors
from .doubles import doubles
from .speakers import as_speakers, find_speakers, playable
from .storing import Design, Request, planning, store_design
from .tasks import pieces

log = logging.getLogger(__name__)

# F0 and tempo: for each, a supplied value is preferred to the one that `measure` estimates.
DEFAULT_FEATURES = (("f0", "f0_median"), ("tempo", "syllable_rate"))
MOST_NOISE_CUE = 0.55  # as an AUC


@dataclass(frozen=True)
class Casting:
    """Who takes part: named speakers, or a number of targets. The last three can say which foils are near."""

    targets: Sequence[str] = ()
    target_count: int | None = None
    foils: Sequence[str] = ()
    model: str | None = None
    match: Sequence[str] = ()
    backend: str | None = None


def design_task(
    store: Store,
    batch: Batch,
    request: Request,
    casting: Casting,
    task: Task,
    needs: Needs,
    plan: Callable[[Sequence[Cast]], Sequence[PlannedTrial]],
) -> tuple[list[Cast], Design]:
    """Choose targets and foils, and store the trials that `plan` makes of them.

    Raises UserError, saying what is missing, if the corpora cannot fill the design.
    """
    if sum(map(bool, (casting.model, casting.match, casting.backend))) > 1:
        raise UserError("Foils are matched by --model, --match or --backend. Give one of them.")
    if casting.targets and casting.target_count:
        raise UserError("Either name the targets with --target, or draw them with --target-count.")
    with store.reading() as reader, planning():
        utterances = playable(reader, request)
        if casting.model:
            speakers, distances = _by_embedding(reader, utterances, casting.model)
        elif casting.backend:
            speakers, distances = _by_listeners(reader, utterances, casting.backend)
        else:
            speakers, distances = _by_measurements(reader, utterances, casting.match, needs)
        speakers = [speaker.without_copies() for speaker in speakers]
        choose = partial(
            choose_casts,
            speakers,
            needs,
            distances,
            targets=find_speakers(speakers, casting.targets) or casting.target_count,
            foils=find_speakers(speakers, casting.foils),
            seed=request.seed,
            may_be_one_person=never if request.keep_suspects else doubles(reader, speakers, casting.model),
        )

        def noise_cue(trials: Sequence[PlannedTrial]) -> float:
            return audit(trials, *heard_in(trials, speakers), has_probe=task.has_probe).cues["noise"] or 0.5

        trials = plan(casts := choose())
        if (nearest := noise_cue(trials)) > MOST_NOISE_CUE:
            # A foil who is less near is the price, so it is paid only where the choice of utterances fails.
            with suppress(DesignError):
                others = plan(matched := choose(match_noise=True))
                if abs(noise_cue(others) - 0.5) < nearest - 0.5:
                    log.info(
                        f"With the nearest foils, noise had an AUC of {nearest:.2f}, so these match in noise."
                    )
                    casts, trials = matched, others
    return casts, store_design(store, batch, request, task, pieces(task.name).stem, trials, speakers)


def _by_embedding(reader: Reader, utterances: pl.DataFrame, model: str) -> tuple[list[Speaker], Distances]:
    utterances, vectors = with_vectors(reader, reader.named(schema.model, model), utterances)
    ids, numbers = np.unique(utterances["speaker_id"].to_numpy(), return_inverse=True)
    means = speaker_means(vectors, numbers)

    def distances(target: Speaker, others: Sequence[Speaker]) -> Vectors:
        return means.distances(
            np.searchsorted(ids, [target.id]), np.searchsorted(ids, [s.id for s in others])
        )

    return as_speakers(utterances), distances


def _by_listeners(reader: Reader, utterances: pl.DataFrame, backend: str) -> tuple[list[Speaker], Distances]:
    from ..compute.listener_backend import speaker_distances  # which would make other designs slower to start

    utterances, distances = speaker_distances(reader, backend, utterances)
    return as_speakers(utterances), lambda target, others: distances(target.id, [each.id for each in others])


def _by_measurements(
    reader: Reader, utterances: pl.DataFrame, match: Sequence[str], needs: Needs
) -> tuple[list[Speaker], Distances]:
    features = []
    for names in [(name,) for name in match] or DEFAULT_FEATURES:
        found = (field_values(reader, utterances, name) for name in names)
        values = next((as_numbers(v) for v in found if v is not None and as_numbers(v).count()), None)
        if values is None:
            return as_speakers(utterances), _unmeasured(" or ".join(names), needs)
        features.append(values.alias(f"feature {len(features)}"))
    means = utterances.select("speaker_id", "speaker", *features).group_by("speaker_id", "speaker").mean()
    measured = means.drop_nulls()
    if len(keys := means.join(measured, on="speaker_id", how="anti")["speaker"].sort()):
        log.warning(f"Left out {len(keys):,} speakers who lack a value to match foils on: {examples(keys)}.")
    speakers = as_speakers(utterances.join(measured, on="speaker_id", how="semi", maintain_order="left"))
    return speakers, standardised_distances(speakers, {row[0]: row[2:] for row in measured.iter_rows()})


def _unmeasured(field: str, needs: Needs) -> Distances:
    """No measurements are needed where there are just enough foils, as when they are named."""

    def distances(target: Speaker, others: Sequence[Speaker]) -> Vectors:
        if len(others) > needs.foils:
            raise UserError(
                f"Foils are chosen by {field}, and the corpus has no such values. Run "
                f"`earwitness measure`, choose them by embedding with --model, or name {needs.foils} for "
                "each sex with --foil."
            )
        return np.full(len(others), np.nan)

    return distances
