"""Train an x-vector network on a selection of a corpus, and keep it in the store."""

import hashlib
import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from tempfile import TemporaryFile
from typing import BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...analysis.acoustics.features import FEATURES, frame_features
from ...analysis.acoustics.samples import Samples
from ...analysis.acoustics.voice import RATE
from ...store import schema
from ...store.batch import Batch
from ...store.errors import UserError
from ...store.folder import Store
from ...store.reader import Reader
from ..audio.sound import BadAudio
from ..audio.span import Span
from ..audio.utterances import check_files, chunks, of_corpus, warn_of_narrow_band
from ..corpora.selection import select_utterances, with_speakers
from ..models.choice import is_built_in
from ..models.registry import FAMILIES, importing
from ..progress import progress
from .audio_job import Outcome, reasons, record_failures
from .trained import store_trained
from .workers import Workers

log = logging.getLogger(__name__)

#: With fewer speakers than this, the published width of 512 only learns them by heart.
SPEAKERS_FOR_FULL_WIDTH = 500


@dataclass(frozen=True)
class Recipe:
    """How to train. Without `channels`, the width follows from the number of speakers."""

    features: str
    channels: int | None
    epochs: int
    seed: int
    where: Sequence[str] = ()
    device: str = "auto"


def train_xvector(
    store: Store, batch: Batch, corpus: str, name: str, recipe: Recipe, workers: Workers
) -> Outcome:
    """Train, unless this very network is stored already. The counts of added and had are of networks.

    Raises UserError if the name is taken, or fewer than two speakers have usable audio.
    """
    with store.reading() as reader:
        selected = with_speakers(select_utterances(reader, corpus, recipe.where))
        utterances = of_corpus(reader, corpus).join(selected, on="id", how="semi", maintain_order="left")
        utterances = utterances.drop_nulls("path")
        speakers = _require_speakers(utterances)
        channels = recipe.channels or (512 if speakers >= SPEAKERS_FOR_FULL_WIDTH else 128)
        listed = utterances.select("key", "speaker_id", "checksum", "start_s", "end_s", "channel").write_csv()
        settings = asdict(replace(recipe, channels=channels, where=list(recipe.where)))
        settings["audio"] = hashlib.sha256(listed.encode()).hexdigest()
        del settings["device"]
        if _is_stored(reader, name, settings):
            return Outcome(had=1)

    with importing(FAMILIES["trained"]):
        import torch

        from ..models.networks.device import choose_device, describe, explained
        from ..models.networks.fitting import Examples, fit
    device = choose_device(recipe.device)
    log.info(f"Training on {describe(device)}.")
    torch.set_num_threads(workers.cores)
    warn_of_narrow_band(utterances)
    # The features of a large corpus do not fit in memory, and the system's temporary folder may be memory.
    with TemporaryFile(dir=store.folder) as file:
        utterances = _write_features(check_files(utterances), recipe.features, workers, file)
        with batch.transaction() as transaction:
            record_failures(transaction, f"train {name}", utterances)
        usable = utterances.filter(pl.col("reason").is_null())
        _require_speakers(usable)
        examples = Examples(
            np.memmap(file, np.float16, "r").reshape(-1, FEATURES[recipe.features]),
            usable["first_frame"].to_numpy(),
            usable["frames"].to_numpy(),
            usable["speaker_id"].rank("dense").cast(pl.Int64).to_numpy() - 1,
        )
        steps = examples.steps(recipe.epochs)
        with progress(f"train {name}", steps) as advance, explained():
            arrays = fit(examples, recipe.features, channels, steps, recipe.seed, device, advance).arrays()
    with batch.transaction() as transaction:
        added = store_trained(transaction, name, "xvector", usable, settings, arrays).added
    return Outcome(added, 1 - added, selected.height - utterances.height, reasons(utterances))


@dataclass(frozen=True)
class _FeatureTask:
    features: str
    chunk_seconds = 600
    threaded = False

    def __call__(self, spans: Sequence[Span]) -> list[NDArray[np.float16] | BadAudio]:
        return [span.attempt(self._frames, RATE) for span in spans]

    def _frames(self, windows: Iterator[Samples], bandwidth: float) -> NDArray[np.float16]:
        frames = np.concatenate([frame_features(self.features, samples, bandwidth) for samples in windows])
        if len(frames) == 0:
            raise BadAudio("it holds no speech to train on")
        return frames.astype(np.float16)


def _write_features(
    utterances: pl.DataFrame, features: str, workers: Workers, file: BinaryIO
) -> pl.DataFrame:
    """Add each utterance's `first_frame` and number of `frames` in the file, or the `reason` for none."""
    task, waiting = _FeatureTask(features), utterances.filter(pl.col("reason").is_null())
    places, written = [], 0
    finished = workers.map(task, chunks(waiting, task.chunk_seconds, workers.cores))
    with progress("features", waiting.height) as advance, closing(finished):
        for rows, results in finished:
            for utterance_id, frames in zip(rows["id"], results, strict=True):
                if isinstance(frames, BadAudio):
                    places.append((utterance_id, 0, 0, frames.reason))
                else:
                    file.write(frames.tobytes())
                    places.append((utterance_id, written, len(frames), None))
                    written += len(frames)
            advance(rows.height)
    file.flush()
    types = dict.fromkeys(("id", "first_frame", "frames"), pl.Int64) | {"_why": pl.String}
    found = pl.DataFrame(places, schema=types, orient="row")
    joined = utterances.join(found, on="id", how="left", maintain_order="left")
    return joined.with_columns(reason=pl.coalesce("reason", "_why"))


def _require_speakers(utterances: pl.DataFrame) -> int:
    if (count := utterances["speaker_id"].n_unique()) < 2:
        raise UserError(
            f"Training needs usable audio of at least two speakers, and this selection has {count}. "
            "Widen --where, or see `earwitness status` for files that could not be used."
        )
    return count


def _is_stored(reader: Reader, name: str, settings: dict[str, object]) -> bool:
    """Whether this training is done. Raises UserError now, not hours later, if the name is another's."""
    known = reader.find(schema.trained, name)
    if known and known["kind"] == "xvector" and json.loads(known["settings"]) == settings:
        return True
    if known or is_built_in(name) or reader.find(schema.model, name):
        raise UserError(
            f"The name {name!r} belongs to another model, or to a training with other data or settings. "
            "Choose another --name."
        )
    return False
