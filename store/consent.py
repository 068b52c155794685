"""Recognising people who withdrew consent, without keeping their keys."""

import hmac
import json
from collections.abc import Iterable
from typing import Literal

import polars as pl

from . import schema
from .reader import Reader

Kind = Literal["listener", "speaker", "utterance"]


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
    hashed = pl.Series(digests(reader, scope, distinct), dtype=pl.String)
    return keys.is_in(distinct.filter(hashed.is_in(forgotten.implode())).implode()).fill_null(False)
