"""Recognising people who withdrew consent, without keeping their keys."""

import hmac
import json
from collections.abc import Iterable
from typing import Literal

import polars as pl

from . import schema
from .reader import Reader

Kind = Literal["listener", "speaker", "utterance", "trial", "label"]

TRIAL_LABELS = ("key", "item", "condition")
PSEUDONYM = "forgotten-"


def digests(reader: Reader, scope: str, keys: Iterable[str]) -> list[str]:
    """Salted hashes of keys. The scope is a listener's study, or a speaker's or utterance's corpus."""
    salt = reader.read(schema.identity)["salt"].item().encode()
    return [hmac.digest(salt, json.dumps([scope, key]).encode(), "sha256").hex() for key in keys]


def withdrawn(reader: Reader, kind: Kind, scope: str, keys: pl.Series) -> pl.Series:
    """For each key, whether it was forgotten. Ingests leave those rows out, and say how many."""
    forgotten = reader.read(schema.withdrawal, ["digest"], kind=kind)["digest"]
    if forgotten.is_empty():
        return pl.repeat(False, len(keys), eager=True)
    distinct = keys.drop_nulls().unique()
    forms = [distinct, any_spelling(distinct)] if kind in ("listener", "speaker") else [distinct]
    hashed = (pl.Series(digests(reader, scope, form), dtype=pl.String) for form in forms)
    gone = pl.concat(distinct.filter(form.is_in(forgotten.implode())) for form in hashed)
    return keys.is_in(gone.implode()).fill_null(False)


def any_spelling(keys: pl.Series) -> pl.Series:
    """What `007`, `7` and `7.0` share, or `P01` and `p01`. The NUL keeps it from being any key itself."""
    return "\0" + keys.cast(pl.String).str.to_lowercase().str.replace(r"^0*(\d+?)(\.0+)?$", "$1")


def pseudonyms(reader: Reader, study: str, labels: Iterable[str]) -> list[str]:
    """What stands in for trial labels that named someone who withdrew."""
    return [PSEUDONYM + digest[:12] for digest in digests(reader, study, labels)]


def with_pseudonyms(reader: Reader, study_id: int, trials: pl.DataFrame) -> pl.DataFrame:
    """Give incoming trials the labels that `forget` gave the stored ones, so that the two still match."""
    study = reader.read(schema.study, ["name"], id=study_id).item()
    for name in TRIAL_LABELS:
        if name in trials.columns and (gone := withdrawn(reader, "label", study, trials[name])).any():
            labels = trials[name].filter(gone).unique()
            trials = trials.with_columns(pl.col(name).replace(labels, pseudonyms(reader, study, labels)))
    return trials
