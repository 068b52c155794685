"""Exporting an experiment: stimuli and spreadsheets to upload, and private mappings and a key."""

import filecmp
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from ...store import schema
from ...store.batch import Batch
from ...store.errors import UserError, examples
from ...store.folder import Store
from ...store.spreadsheet_text import spreadsheet_safe
from .lists import require_matching_lists
from .playable import playable_stimuli, playable_trials
from .spreadsheets import STIMULI, Export, translations
from .stimuli import write_stimuli
from .tasks import pieces

UPLOAD = "upload"  # the folder of what listeners' browsers may receive
PRIVATE = "# Private: this file may hold the real names of trials and recordings. Do not upload it.\n"


@dataclass(frozen=True)
class Experiment:
    """What was written: the stimuli's number, sample rate and speech level in dB, and the other files."""

    trials: int
    stimuli: int
    rate: int
    level: float
    spreadsheets: tuple[str, ...]
    mappings: tuple[str, ...]


def export_experiment(
    store: Store,
    batch: Batch,
    study: str,
    out: Path,
    platform: str,
    rate: int | None,
    *,
    answers: bool,
    overwrite: bool,
) -> Experiment:
    """Write the folder, once all of it is ready. Trials without a key get one, for results to name.

    The spreadsheets give away the right `answers` only if they are asked to.
    Raises UserError for too many trials, for unusable audio, and rather than overwrite a different file.
    """
    with store.reading() as reader:
        row = reader.named(schema.study, study)
        trials = playable_trials(reader, row["id"], study)
        stimuli = playable_stimuli(reader, study, trials["heard"].explode().unique())
    require_matching_lists(study, trials.select("task", "list").iter_rows())
    trials = _with_stimuli(trials, stimuli)
    scale = (1, 5) if row["confidence_min"] is None else (row["confidence_min"], row["confidence_max"])
    with TemporaryDirectory() as temporary:
        aside = Path(temporary)
        rate, level = write_stimuli(stimuli, aside / UPLOAD / STIMULI, rate)
        for (task,), own in trials.group_by("task"):
            _write_task(aside, Export(task, own, stimuli, platform, scale), answers)
        _key(trials, stimuli).write_csv(aside / "key.csv", include_bom=True)
        written = sorted(path.relative_to(aside) for path in aside.rglob("*.*"))
        others = [
            str(n) for n in written if (out / n).exists() and not filecmp.cmp(aside / n, out / n, False)
        ]
        if others and not overwrite:
            raise UserError(
                f"{out} has other versions of {examples(others)}. Choose another --out, or --overwrite."
            )
        if trials["unnamed"].any():
            with batch.transaction() as transaction:
                transaction.update(schema.trial, trials.filter("unnamed").select("id", "key"))
        (out / UPLOAD / STIMULI).mkdir(parents=True, exist_ok=True)
        for name in written:
            shutil.copyfile(aside / name, out / name)
    sheets, mappings = (
        tuple(name.name for name in written if name.match(pattern))
        for pattern in (f"{UPLOAD}/*.csv", "*.toml")
    )
    return Experiment(trials.height, stimuli.height, rate, level, sheets, mappings)


def _write_task(folder: Path, export: Export, answers: bool) -> None:
    """The task's spreadsheets, and a mapping that also turns the made-up names back into the trials' keys."""
    own = pieces(export.task)
    # A list's own name is the user's text, so the files go by its place among the others.
    lists = sorted(export.trials["list"].drop_nulls().unique(), key=lambda name: (len(name), name))
    for number, listed in enumerate(lists or [None], 1):
        trials = export.trials.filter(pl.col("list").fill_null(listed or "") == (listed or ""))
        for name, sheet in own.spreadsheets(replace(export, trials=trials)).items():
            file = folder / UPLOAD / (f"list{number}_{name}" if lists else name)
            (sheet if answers else sheet.drop("answer", strict=False)).write_csv(file)
    renamed = export.trials.filter(pl.col("key") != pl.col("code")).select("key", "code")
    mapping = PRIVATE + own.mapping(export) + translations("trial", renamed.iter_rows())
    (folder / f"{export.task}.toml").write_text(mapping, encoding="utf-8")


def _with_stimuli(trials: pl.DataFrame, stimuli: pl.DataFrame) -> pl.DataFrame:
    """Add the `files` and `speakers` of what each trial plays."""

    def of_heard(column: str) -> pl.Expr:
        return pl.col("heard").list.eval(pl.element().replace_strict(stimuli["id"], stimuli[column]))

    return trials.with_columns(files=of_heard("file"), speakers=of_heard("speaker_id"))


def _key(trials: pl.DataFrame, stimuli: pl.DataFrame) -> pl.DataFrame:
    """For the researcher alone: who speaks in each place of each trial."""
    places = trials.select(
        "task", "list", "condition", "item", trial_id="code", trial="key", file="files",
    ).explode("file")  # fmt: skip
    key = places.join(stimuli.rename({"key": "utterance"}), on="file", maintain_order="left").select(
        "task", "trial_id", "trial", "list", "condition", "item", "file", "corpus", "speaker", "utterance"
    )
    return spreadsheet_safe(key)
