"""A study's trials and stimuli as listeners get them, under names that tell nothing."""

import logging

import polars as pl

from ...store import schema
from ...store.consent import digests
from ...store.errors import UserError
from ...store.reader import Reader
from ...store.tasks import TASKS
from ..audio.utterances import with_audio
from ..studies.trials.items import with_items
from .tasks import pieces

log = logging.getLogger(__name__)

MOST_TRIALS = 20_000
# The keys that designs and the export give out. Any other may hint at the answer, or upset a spreadsheet.
NEUTRAL_KEY = f"^({'|'.join(pieces(task).stem for task in TASKS)}|twins|trial)-[0-9]+$"


def playable_trials(reader: Reader, study_id: int, study: str) -> pl.DataFrame:
    """The trials, with the ids `heard` in order, a `key`, its public `code`, a `block` number and a `list`.

    A pair is `turnable` if half the listeners may hear it the other way round. Where the study has both
    orders as trials, each stays as it is, or answers would go to the wrong one.
    """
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
    trials = with_items(reader, trials.filter(known))
    for name in ("block", "list"):
        values = reader.read(schema.trial_attribute, ["trial_id", "value"], trial_id=trials["id"], name=name)
        values = values.rename({"trial_id": "id", "value": name})
        trials = trials.join(values, on="id", how="left", maintain_order="left")
    pair, mirror = pl.format("{} {}", "a_id", "b_id"), pl.format("{} {}", "b_id", "a_id")
    spare = pl.format("trial-{}", "id")
    keys = set(trials["key"])
    while keys & set(trials.select(spare).to_series()):
        spare += "0"
    key = pl.coalesce("key", spare)
    return trials.with_columns(
        unnamed=pl.col("key").is_null(),
        key=key,
        code=pl.when(key.str.contains(NEUTRAL_KEY)).then(key).otherwise(spare),
        block=pl.col("id").min().over("task", "block").rank("dense").over("task").cast(pl.Int64),
        heard=pl.concat_list("a_id", "b_id", pl.col("item_ids").fill_null([])).list.drop_nulls(),
        turnable=~mirror.is_in(pair.implode()).fill_null(True),
    )


def playable_stimuli(reader: Reader, study: str, ids: pl.Series) -> pl.DataFrame:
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
