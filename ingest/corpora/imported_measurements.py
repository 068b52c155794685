"""Storing measurements that were made elsewhere, such as phones per second from an alignment."""

import polars as pl

from ...store import schema
from ...store.consent import withdrawn
from ...store.errors import PLACE, UserError, locate, unknown
from ...store.schema import OWN_METHOD
from ...store.transaction import Transaction
from ..tally import Tally
from .speakers import WITHDREW
from .stimulus_names import match_keys, match_paths, with_forms

_OWNERS = ("utterance", "speaker")


def store_measurements(transaction: Transaction, corpus: str, table: pl.DataFrame, method: str) -> Tally:
    """Store each numeric column of a standard table. A row is of its utterance, or else of its speaker.

    Raises UserError for an unknown utterance or speaker, and Contradiction for a value that is disputed.
    """
    if method == OWN_METHOD or not method.strip():
        raise UserError(f"Choose another --method: {OWN_METHOD!r} marks the values of `earwitness measure`.")
    corpus_id = transaction.named(schema.corpus, corpus)["id"]
    names = [name for name in table.columns if name not in (*_OWNERS, *PLACE)]
    if not names:
        raise UserError("The table has no measurement. Add a column of numbers for each, such as 'tempo'.")
    table = table.with_columns(pl.lit(None, pl.String).alias(o) for o in _OWNERS if o not in table.columns)
    rows = table.unpivot(names, index=[*_OWNERS, *PLACE], variable_name="_name", value_name="_value")
    filled = rows.drop_nulls("_value").sort(*PLACE, maintain_order=True)
    if (nameless := filled.filter(pl.all_horizontal(pl.col(_OWNERS).is_null()))).height:
        raise UserError(f"{locate(nameless.row(0, named=True))}: name the utterance or the speaker.")
    gone = withdrawn(transaction, "speaker", corpus, filled["speaker"])
    forms = with_forms(filled.select(name="utterance"))
    for form in ("name", "stem"):
        gone |= withdrawn(transaction, "utterance", corpus, forms[form])
    kept = filled.filter(~gone)

    stored = []
    for owner, target, part in (
        ("utterance", schema.measurement, kept.drop_nulls("utterance")),
        ("speaker", schema.speaker_measurement, kept.filter(pl.col("utterance").is_null())),
    ):
        ids = _identify(transaction, {corpus: corpus_id}, owner, part).alias(f"{owner}_id")
        values = part.select(*PLACE, ids, name="_name", value="_value", method=pl.lit(method))
        if part.height:
            stored.append(transaction.put(target, values))
    return Tally(
        "measurements",
        sum(each.added for each in stored),
        sum(each.unchanged for each in stored),
        sum(each.updated for each in stored),
        {"the cell is empty": rows.height - filled.height, WITHDREW: int(gone.sum())},
    )


def _identify(transaction: Transaction, corpora: dict[str, int], owner: str, rows: pl.DataFrame) -> pl.Series:
    """Each row's speaker by its key, or its utterance by its key, path or file name."""
    table = schema.metadata.tables[owner]
    names = rows.select(*PLACE, name=owner, _column=pl.lit(owner)).unique("name", maintain_order=True)
    if owner == "speaker":
        found = transaction.read(table, ["id", "key"], corpus_id=list(corpora.values())).rename(
            {"key": "name"}
        )
    else:
        names = with_forms(names)
        by_key = match_keys(transaction, corpora, names)
        by_path = match_paths(transaction, corpora, names.join(by_key, on="name", how="anti"))
        found = pl.concat([by_key, by_path])
    if (strangers := names.join(found, on="name", how="anti", maintain_order="left")).height:
        row = strangers.row(0, named=True)
        keys = transaction.read(table, ["key"], corpus_id=list(corpora.values()))["key"]
        others = f" In all, {strangers.height:,} are unknown." if strangers.height > 1 else ""
        raise UserError(f"{locate(row, owner)}: {unknown(owner, row['name'], keys.head(20_000))}{others}")
    return rows[owner].replace_strict(found["name"], found["id"], return_dtype=pl.Int64)
