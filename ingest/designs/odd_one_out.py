"""The odd-one-out design, in which all speakers play the same part."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...analysis.designs.material import Speaker, never
from ...analysis.designs.odd_one_out import draw_speakers, odd_one_out_trials
from ...store import schema
from ...store.batch import Batch
from ...store.errors import UserError
from ...store.folder import Store
from ...store.tasks import ODD_ONE_OUT
from .doubles import doubles
from .playable import MOST_TRIALS
from .speakers import as_speakers, find_speakers, playable
from .storing import Design, Request, planning, store_design
from .tasks import pieces


@dataclass(frozen=True)
class Triplets:
    """Who takes part, by name or by count, and how often. `model` also judges who may be one person."""

    speakers: Sequence[str]
    speaker_count: int | None
    per_speaker: int
    checks: int
    model: str | None


def design_odd_one_out(
    store: Store, batch: Batch, request: Request, wanted: Triplets
) -> tuple[list[Speaker], Design]:
    """Choose the speakers, and store their triplets. Raises UserError if the corpora cannot fill them."""
    if wanted.speakers and wanted.speaker_count:
        raise UserError("Either name the speakers with --speaker, or draw them with --speaker-count.")
    if not (wanted.per_speaker or wanted.checks):
        raise UserError("With --trials-per-speaker 0 and --checks 0, there would be no trials.")
    with store.reading() as reader, planning():
        if wanted.model:
            reader.named(schema.model, wanted.model)
        everyone = [speaker.without_copies() for speaker in as_speakers(playable(reader, request))]
        speakers = find_speakers(everyone, wanted.speakers)
        speakers = speakers or draw_speakers(everyone, wanted.speaker_count, request.seed)
        if len(speakers) * (wanted.per_speaker / 3 + wanted.checks) > MOST_TRIALS:
            raise UserError(f"That makes over {MOST_TRIALS:,} trials, the limit for a listening experiment.")
        suspects = never if request.keep_suspects else doubles(reader, everyone, wanted.model)
        trials = odd_one_out_trials(speakers, wanted.per_speaker, wanted.checks, request.seed, suspects)
    stem = pieces(ODD_ONE_OUT.name).stem
    return speakers, store_design(store, batch, request, ODD_ONE_OUT, stem, trials, speakers)
