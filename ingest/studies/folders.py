"""Remembering the folders that a study puts before its stimuli, so that clean/a and noisy/a stay apart."""

import polars as pl

from ...store import schema
from ...store.errors import PLACE, UserError, locate
from ...store.transaction import Transaction
from .opening import Study

_URL, _ABSOLUTE = r"^\w+://", r"^(\w:)?/"


def require_one_folder(tx: Transaction, study: Study, found: pl.DataFrame) -> None:
    """Raises UserError where a name puts an utterance in one folder, and an earlier file in another."""
    ending = "/" + pl.col("key")
    named = (
        found.filter(pl.col("stem").str.ends_with(ending))
        .with_columns(folder=pl.col("stem").str.strip_suffix(ending))
        .filter(~pl.col("folder").is_in(list(study.corpora)))
        .sort("depth", maintain_order=True)
        .unique("id", keep="last", maintain_order=True)
        .select("name", "key", "folder", *PLACE, utterance_id="id", study_id=study.id)
    )
    if named.is_empty():
        return
    stored = tx.read(schema.stimulus_folder, ["utterance_id", "folder"], study_id=study.id)
    named = named.join(stored, on="utterance_id", how="left", suffix="_stored", maintain_order="left")
    new, old = pl.col("folder"), pl.col("folder_stored")
    # A file on disk and its address on a server are one recording, though their folders differ.
    alike = pl.any_horizontal(
        ("/" + a).str.ends_with("/" + b.str.strip_prefix("/"))
        | (a.str.contains(_URL) & b.str.contains(_ABSOLUTE))
        for a, b in ((new, old), (old, new))
    )
    if (wrong := named.filter(~alike)).height and not (study.options.merge or tx.replace):
        row = wrong.row(0, named=True)
        raise UserError(
            f"{locate(row)}: the stimulus {row['name']!r} would be the utterance {row['key']!r}, which an "
            f"earlier file of this study has in the folder {row['folder_stored']!r}. If they are one "
            "recording, add --merge. If not, give each its own utterance in the corpus."
        )
    kept = pl.when(alike | (not tx.replace)).then(pl.coalesce(old, new)).otherwise(new)
    tx.put(schema.stimulus_folder, named.select("study_id", "utterance_id", folder=kept))
