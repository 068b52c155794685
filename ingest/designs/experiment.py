"""Exporting a study's trials as a ready experiment: stimuli, spreadsheets, mappings and a key."""

import filecmp
import logging
import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from ...store import schema
from ...store.batch import Batch
from ...store.consent import digests
from ...store.errors import UserError, examples
from ...store.folder import Store
from ...store.reader import Reader
from ...store.spreadsheet_text import spreadsheet_safe
from ...store.tasks import TASKS
from ..audio.utterances import with_audio
from ..studies.trials.items import with_items
from .spreadsheets import STIMULI, Export, translations
from .stimuli import write_stimuli
from .tasks import pieces

log = logging.getLogger(__name__)

MOST_TRIALS = 20_000
# The keys that designs and this export give out. Any other may hint at the answer, or upset a spreadsheet.
NEUTRAL_KEY = f"^({'|'.join(pieces(task).stem for task in TASKS)}|twins|trial)-[0-9]+$"


@dataclass(frozen=True)
class Experiment:
    """What was written: the stimuli's number, sample rate and speech level in dB, and the other files."""

    trials: int
    stimuli: int
    rate: int
    level: float
    files: tuple[str, ...]


def export_experiment(
    store: Store, batch: Batch, study: str, out: Path, platform: str, rate: int | None, overwrite: bool
) -> Experiment:
    """Write the folder, once all of it is ready. Trials without a key get one, for results to name.

    Raises UserError for too many trials, for unusable audio, and rather than overwrite a different file.
    """
    with store.reading() as reader:
        row = reader.named(schema.study, study)
        trials = _trials(reader, row["id"], study)
        stimuli = _stimuli(reader, study, trials["heard"].explode().unique())
    trials = _with_stimuli(trials, stimuli)
    scale = (1, 5) if row["confidence_min"] is None else (row["confidence_min"], row["confidence_max"])
    with TemporaryDirectory() as temporary:
        aside = Path(temporary)
        rate, level = write_stimuli(stimuli, aside / STIMULI, rate)
        for (task,), own in trials.group_by("task"):
            _write_task(aside, Export(task, own, stimuli, platform, scale))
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
        (out / STIMULI).mkdir(parents=True, exist_ok=True)
        for name in written:
            shutil.copyfile(aside / name, out / name)
    files = tuple(name.name for name in written if name.suffix != ".wav")
    return Experiment(trials.height, stimuli.height, rate, level, files)


def _write_task(folder: Path, export: Export) -> None:
    """The task's spreadsheets, and a mapping that also turns the made-up names back into the trials' keys."""
    own = pieces(export.task)
    for name, sheet in own.spreadsheets(export).items():
        sheet.write_csv(folder / name)
    renamed = export.trials.filter(pl.col("key") != pl.col("code")).select("key", "code")
    mapping = own.mapping(export) + translations("trial", renamed.iter_rows())
    (folder / f"{export.task}.toml").write_text(mapping, encoding="utf-8")


def _trials(reader: Reader, study_id: int, study: str) -> pl.DataFrame:
    """The trials, with the ids `heard` in order, a `key`, its public `code`, and a `block` number."""
    table = schema.trial
    trials = reader.query(table.select().where(table.c.study_id == study_id).limit(MOST_TRIALS + 1)).sort(
        "id"
    )
    if trials.height > MOST_TRIALS:
        raise UserError(
            f"Study {study!r} has over {MOST_TRIALS:,} trials, the limit for a listening experiment."
        )
    if not (known := trials["stimuli"] != "").any():
        raise UserError(
            f"Study {study!r} has no trial with known stimuli. Make some with `earwitness design`."
        )
    if not known.all():
        log.warning(f"Left out {(~known).sum():,} trials whose stimuli are unknown.")
    blocks = reader.read(schema.trial_attribute, ["trial_id", "value"], trial_id=trials["id"], name="block")
    trials = with_items(reader, trials.filter(known)).join(
        blocks, left_on="id", right_on="trial_id", how="left", maintain_order="left"
    )
    spare = pl.format("trial-{}", "id")
    keys = set(trials["key"])
    while keys & set(trials.select(spare).to_series()):
        spare += "0"
    key = pl.coalesce("key", spare)
    return trials.with_columns(
        unnamed=pl.col("key").is_null(),
        key=key,
        code=pl.when(key.str.contains(NEUTRAL_KEY)).then(key).otherwise(spare),
        block=pl.col("id").min().over("task", "value").rank("dense").over("task").cast(pl.Int64),
        heard=pl.concat_list("a_id", "b_id", pl.col("item_ids").fill_null([])).list.drop_nulls(),
    )


def _stimuli(reader: Reader, study: str, ids: pl.Series) -> pl.DataFrame:
    """The stimuli, each with a `file` name that cannot be worked out, or undone, without the store's salt."""
    stimuli = with_audio(reader, reader.among(schema.utterance.c.id, ids))
    if stimuli.height < len(ids):
        raise UserError(f"Study {study!r} has enrolments among its stimuli, and those cannot be played.")
    speakers = reader.read(schema.speaker, ["id", "key"], id=stimuli["speaker_id"].drop_nulls().unique())
    corpora = reader.read(schema.corpus, ["id", "name"])
    names = digests(reader, f"stimuli of {study}", map(str, stimuli["id"]))
    return (
        stimuli.with_columns(file=pl.Series([f"s{name[:15]}.wav" for name in names]))
        .join(speakers.rename({"id": "speaker_id", "key": "speaker"}), on="speaker_id", how="left")
        .join(corpora.rename({"id": "corpus_id", "name": "corpus"}), on="corpus_id")
        .sort("id")
    )


def _with_stimuli(trials: pl.DataFrame, stimuli: pl.DataFrame) -> pl.DataFrame:
    """Add the `files` and `speakers` of what each trial plays."""

    def of_heard(column: str) -> pl.Expr:
        return pl.col("heard").list.eval(pl.element().replace_strict(stimuli["id"], stimuli[column]))

    return trials.with_columns(files=of_heard("file"), speakers=of_heard("speaker_id"))


def _key(trials: pl.DataFrame, stimuli: pl.DataFrame) -> pl.DataFrame:
    """For the researcher alone: who speaks in each place of each trial."""
    places = trials.select(
        "task", "condition", "item", trial_id="code", trial="key", file="files",
    ).explode("file")  # fmt: skip
    key = places.join(stimuli.rename({"key": "utterance"}), on="file", maintain_order="left").select(
        "task", "trial_id", "trial", "condition", "item", "file", "corpus", "speaker", "utterance"
    )
    return spreadsheet_safe(key)
