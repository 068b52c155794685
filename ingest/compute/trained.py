"""Keeping what was trained in the store, with its settings and its training speakers."""

import io
import json
import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...store import schema
from ...store.errors import UserError, examples, unknown
from ...store.reader import Reader
from ...store.transaction import Stored, Transaction

log = logging.getLogger(__name__)

Arrays = Mapping[str, NDArray[Any]]


def store_trained(
    transaction: Transaction,
    name: str,
    kind: str,
    utterances: pl.DataFrame,
    settings: Mapping[str, Any],
    parameters: Arrays,
    model_id: int | None = None,
) -> Stored:
    """Store parameters that were fitted to a selection of utterances.

    `settings` must tell this training from any other, because the parameters' last bits vary by machine
    and are not compared. Raises UserError if the name belongs to another training.
    """
    row = {"name": name, "kind": kind, "corpus_id": utterances["corpus_id"][0], "model_id": model_id}
    row["settings"] = json.dumps(settings, sort_keys=True, ensure_ascii=False)
    if (known := transaction.find(schema.trained, name)) and any(known[key] != row[key] for key in row):
        raise UserError(
            f"The name {name!r} belongs to a {known['kind']} that was trained on other data or with other "
            "settings, and results may depend on it. Choose another --name, or undo that batch."
        )
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, **parameters)
    stored = transaction.put(schema.trained, row | {"parameters": archive.getvalue()}, keep=["parameters"])
    speakers = utterances.select("speaker_id").unique().sort("speaker_id")
    transaction.put(schema.training_speaker, speakers.with_columns(trained_id=stored.id))
    return stored


def load_trained(reader: Reader, kind: str, name: str) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The row and the parameters of what was trained under a name. Raises UserError if there is none."""
    row = reader.find(schema.trained, name)
    if row is None or row["kind"] != kind:
        error = unknown(f"trained {kind}", name, reader.read(schema.trained, ["name"], kind=kind)["name"])
        raise UserError(f"{error} `earwitness train {kind}` makes one.")
    with np.load(io.BytesIO(row["parameters"]), allow_pickle=False) as archive:
        return row, dict(archive)


def warn_of_training_speakers(reader: Reader, name: str, speaker_ids: pl.Series) -> None:
    """Warn if what was trained under this name, if anything, has heard some of these speakers."""
    trained = reader.read(schema.trained, ["id", "kind"], name=name)
    heard = reader.read(schema.training_speaker, ["speaker_id"], trained_id=trained["id"])["speaker_id"]
    tested = speaker_ids.drop_nulls().unique()
    if len(both := tested.filter(tested.is_in(heard.implode()))):
        keys = reader.read(schema.speaker, ["key"], id=both)["key"].sort()
        log.warning(
            f"Warning: the {trained['kind'][0]} {name!r} was trained on {len(both):,} of these "
            f"{len(tested):,} speakers ({examples(keys)}), so error rates here say little about new ones."
        )
