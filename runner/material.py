"""What a run presents: the study's trials, and their sounds, ready to send."""

import io
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from tempfile import TemporaryFile

import numpy as np
import polars as pl
import soundfile
from numpy.typing import NDArray

from ..api.connection import Connection
from ..ingest.designs.playable import playable_stimuli, playable_trials
from ..ingest.designs.stimuli import levelled
from ..store import schema
from ..store.folder import Store
from ..store.reader import Reader
from ..store.tasks import TASKS
from .steps import Step
from .tasks import PIECES

PRACTICE = "practice"  # the block of the trials that are only for practice


@dataclass(frozen=True)
class Trial:
    """`heard` has its utterances in order, and `right` the right answer, where there is one."""

    id: int
    task: str
    key: str
    heard: tuple[int, ...]
    block: str | None
    list: str | None
    question: str
    right: str | None
    turnable: bool = False


class Material:
    """The trials of a study, by id. `unnamed` has the keys that are to be stored for those that had none."""

    def __init__(self, store: Store, study: str) -> None:
        described = Connection(store.folder).view("trials", study=study)
        with store.reading() as reader:
            self.study = reader.named(schema.study, study)
            trials = playable_trials(reader, self.study["id"], study)
            stimuli = playable_stimuli(reader, study, trials["heard"].explode().unique())
        self.unnamed = trials.filter("unnamed").select("id", "key")
        self.trials = {
            row["id"]: _trial(row)
            for row in trials.select("id", "key", "heard", "turnable")
            .join(described, left_on="id", right_on="trial_id", maintain_order="left")
            .iter_rows(named=True)
        }
        self._spellings = trials.select("id", "stimuli")
        name = pl.when(pl.col("key").is_unique()).then("key").otherwise(pl.format("{}/{}", "corpus", "key"))
        self.names: dict[int, str] = dict(stimuli.select("id", name).iter_rows())
        self._stimuli, self._heard = stimuli, set(self.names)

    def sounds(self) -> "Sounds":
        """Raises UserError for audio that cannot be played."""
        return Sounds(self._stimuli)

    def drop_changed(self, reader: Reader) -> None:
        """Stop presenting the trials that are gone or have other voices, as when a speaker withdraws."""
        stored = reader.read(schema.trial, ["id", "stimuli"], study_id=self.study["id"])
        standing = set(self._spellings.join(stored, on=["id", "stimuli"], how="semi")["id"])
        self.trials = {number: trial for number, trial in self.trials.items() if number in standing}
        self._heard = {utterance for trial in self.trials.values() for utterance in trial.heard}

    def still_has(self, step: Step) -> bool:
        """Whether a trial is as it was when it was laid out for a listener, perhaps by an earlier run."""
        if not step.trial:
            return self._heard.issuperset(step.sounds)
        trial = self.trials.get(step.trial)
        arranged = tuple if TASKS[step.task].ordered else sorted
        return trial is not None and arranged(trial.heard) == arranged(
            step.sounds[:: -1 if step.turned else 1]
        )


class Sounds:
    """Each stimulus as a WAV file. They share a file without a name, so that none outlives the process."""

    def __init__(self, stimuli: pl.DataFrame) -> None:
        self._file, self._lock = TemporaryFile(), threading.Lock()  # noqa: SIM115
        self._places: dict[int, tuple[int, int]] = {}
        rate, self.level, sounds = levelled(stimuli)
        for stimulus, samples in sounds:
            self._places[stimulus["id"]] = (self._file.tell(), self._file.write(as_wav(samples, rate)))

    def wav(self, utterance_id: int) -> bytes:
        start, size = self._places[utterance_id]
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)


def as_wav(samples: NDArray[np.floating], rate: int) -> bytes:
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, format="WAV", subtype="PCM_16")
    return buffer.getvalue()


def _trial(row: Mapping) -> Trial:
    attributes = row["attributes"]
    scored = row["question"] == "identity" and not row["catch"]
    return Trial(
        row["id"],
        row["task"],
        row["key"],
        tuple(row["heard"]),
        attributes.get("block"),
        attributes.get("list"),
        row["question"],
        PIECES[row["task"]].right_answer(row) if scored else None,
        row["turnable"],
    )
