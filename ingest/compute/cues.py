"""The cues of a back end fitted to listeners: the models and measurements in which two voices can differ."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ...analysis.listener_model import Traits
from ...analysis.similarity import Cosine
from ...store import schema
from ...store.batch import Batch
from ...store.errors import UserError, examples, unknown
from ...store.folder import Store
from ...store.reader import Reader
from .measure import measure_utterances
from .stimuli import Stimuli

log = logging.getLogger(__name__)

DEFAULT_MEASUREMENTS = ("f0_median", "f0_sd", "f1_mean", "f2_mean", "f3_mean", "f4_mean", "syllable_rate")
# A cue is used by default if this share of the stimuli have it, since a pair that lacks one is left out.
ENOUGH = 0.9

_MEASURABLE = re.compile(r"f[0-4]_(mean|sd)|f0_median|syllable_rate|net_speech|snr")
_FREQUENCY = re.compile(r"f\d(_mean|_median)?", re.IGNORECASE)


@dataclass(frozen=True)
class Cues:
    """Those of the `measurements` that are `ratios` are compared by their logarithms, as pitch is heard."""

    models: list[str]
    measurements: list[str]
    ratios: list[str]

    @property
    def names(self) -> list[str]:
        return [*self.models, *self.measurements]

    def compute(self, store: Store, batch: Batch, stimuli: Stimuli) -> None:
        """Embed and measure the stimuli that have audio and lack a cue, such as a design's clips."""
        with store.reading() as reader:
            models = [reader.named(schema.model, name) for name in self.models]
        for model in models:
            stimuli.embed(store, batch, model)
        measure_stimuli(store, batch, stimuli, self.measurements)

    def of(self, reader: Reader, stimuli: Stimuli) -> Traits:
        values = _measured(reader, stimuli, self.measurements)
        table = np.full((stimuli.rows.height, len(self.measurements)), np.nan)
        for column, name in enumerate(self.measurements):
            rows = values.filter(name=name)
            table[stimuli.places(rows["id"]), column] = (
                rows["value"].log() if name in self.ratios else rows["value"]
            )
        models = (reader.named(schema.model, name) for name in self.models)
        return Traits([stimuli.voices(reader, model, Cosine()) for model in models], table)

    def lack(self, stimuli: Stimuli, traits: Traits) -> str:
        """Name the stimuli that lack a cue, the cues, and the remedy."""
        present = [*(each.counts > 0 for each in traits.embeddings), *np.isfinite(traits.measured).T]
        names = [name for name, has in zip(self.names, present, strict=True) if not has.all()]
        keys = stimuli.rows.filter(~traits.complete)["key"].sort()
        return (
            f"{len(keys):,} stimuli lack {examples(names)}: {examples(keys)}. Give them usable audio and run "
            "`embed` and `measure`, or load the values with `ingest embeddings` or `ingest measurements`."
        )


def measure_stimuli(store: Store, batch: Batch, stimuli: Stimuli, names: Sequence[str]) -> None:
    """Measure the stimuli that lack one of these cues, if `measure` can give it.

    A clip is measured although its source has been, but a value that a user supplied stands.
    """
    if not (wanted := {name for name in names if _MEASURABLE.fullmatch(name)}):
        return
    with store.reading() as reader:
        settled = _measured(reader, stimuli, list(wanted)).filter("settled")
    done = settled.filter(pl.len().over("id") == len(wanted))["id"].implode()
    lacking = Stimuli(
        stimuli.rows.remove(pl.col("id").is_in(done)),
        stimuli.members.remove(pl.col("enrolment_id").is_in(done)),
    )
    if added := measure_utterances(store, batch, lacking.with_members).added:
        log.info(f"Measured {added:,} stimuli that had no measurements.")


def choose_cues(reader: Reader, stimuli: Stimuli, models: Sequence[str], measurements: Sequence[str]) -> Cues:
    """The named cues. By default, every model and each default measurement that the stimuli have.

    Raises UserError for an unknown name, and where that leaves no cue.
    """
    values, least = _measured(reader, stimuli), ENOUGH * stimuli.rows.height
    counts = dict(values["name"].value_counts().iter_rows())
    for name in measurements:
        if name not in counts:
            raise unknown("measurement of these stimuli called", name, counts)
    for name in models:
        reader.named(schema.model, name)
    chosen = list(dict.fromkeys(measurements)) or [
        name for name in DEFAULT_MEASUREMENTS if counts.get(name, 0) >= least
    ]
    # A frequency that someone has normalised can be negative, and is then compared as it is.
    ratios = [n for n in chosen if _FREQUENCY.fullmatch(n) and (values.filter(name=n)["value"] > 0).all()]
    cues = Cues(list(dict.fromkeys(models)) or _embedded(reader, stimuli), chosen, ratios)
    if not cues.names:
        raise UserError(
            "The study's stimuli have neither vectors nor measurements. Load their audio with "
            "`ingest corpus`, or use `ingest embeddings`, or `ingest measurements` and then --measurement."
        )
    return cues


def _embedded(reader: Reader, stimuli: Stimuli) -> list[str]:
    """The models that have vectors for enough stimuli, or for the members and sources that stand for them."""
    stand_ins = _stand_ins(stimuli)
    vectors = reader.read(
        schema.embedding,
        ["model_id", "utterance_id"],
        model_id=reader.read(schema.model, ["id"])["id"],
        utterance_id=stand_ins["utterance_id"].unique(),
    )
    counts = stand_ins.join(vectors, on="utterance_id").group_by("model_id").agg(pl.col("id").n_unique())
    enough = counts.filter(pl.col("id") >= ENOUGH * stimuli.rows.height)["model_id"]
    return reader.read(schema.model, ["name"], id=enough)["name"].sort().to_list()


def _stand_ins(stimuli: Stimuli) -> pl.DataFrame:
    """Each stimulus's `id` with itself, and at a later `rank` with its source or its members."""
    return pl.concat(
        [
            stimuli.rows.select("id", utterance_id="id", rank=0),
            stimuli.rows.select("id", utterance_id="source_id", rank=1).drop_nulls(),
            stimuli.members.select(id="enrolment_id", utterance_id="utterance_id", rank=1),
        ]
    )


def _measured(reader: Reader, stimuli: Stimuli, names: Sequence[str] | None = None) -> pl.DataFrame:
    """Each stimulus's `value` of each `name`: its own, else its source's or members', else its speaker's.

    A value is `settled` if it is the stimulus's own, or was supplied.
    """
    owners = (
        (schema.measurement, "utterance_id", _stand_ins(stimuli)),
        (schema.speaker_measurement, "speaker_id", stimuli.rows.select("id", "speaker_id", rank=2)),
    )
    found = []
    for table, owner, ranked in owners:
        chosen = {owner: ranked[owner].drop_nulls().unique()} | ({} if names is None else {"name": names})
        rows = reader.read(table, [owner, "name", "method", "value"], **chosen)
        # What a user supplied outranks what `measure` estimated.
        rows = rows.sort(pl.col("method") != schema.OWN_METHOD, maintain_order=True)
        found.append(ranked.join(rows.unique([owner, "name"], keep="last"), on=owner).drop(owner))
    nearest = pl.concat(found).filter(pl.col("rank") == pl.col("rank").min().over("id", "name"))
    settled = (pl.col("rank") == 0) | (pl.col("method") != schema.OWN_METHOD)
    return nearest.group_by("id", "name").agg(pl.col("value").mean(), settled=settled.all())
