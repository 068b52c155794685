"""What is known of how the files of a load stand to those that came before."""

import hashlib
import json
from pathlib import Path

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.reader import Reader
from ...store.sources import supplies


def had_before(reader: Reader, rows: pl.DataFrame) -> pl.Series:
    """Whether each stored response `id` came from its row's `_file`: by that path, or with that content."""
    files = rows["_file"].unique().to_frame()
    files = files.with_columns(
        name=pl.Series([str(Path(file).resolve()) for file in files["_file"]], dtype=pl.String),
        checksum=pl.Series([_checksum(Path(file)) for file in files["_file"]], dtype=pl.String),
    )
    every = supplies.sources(reader)
    sources = every.filter(replaced=False)
    same = pl.concat(
        sources.join(files, on=name).select("_file", source_id="id") for name in ("name", "checksum")
    )
    ids = rows["id"].drop_nulls()
    supplied = supplies.suppliers(reader, schema.response, ids, same["source_id"]).join(same, on="source_id")

    # A store of format 0001 kept no sources, but each batch has the checksums of its inputs.
    batches = reader.query(sa.select(schema.revision.c.id, schema.batch.c.inputs).join(schema.batch))
    batches = batches.join(every, left_on="id", right_on="revision_id", how="anti")
    inputs = [(each, digest) for each, text in batches.iter_rows() for digest in json.loads(text).values()]
    revisions = pl.DataFrame(inputs, {"revision_id": int, "checksum": str}, orient="row").join(
        files, on="checksum"
    )
    made = reader.read(schema.response, ["id", "revision_id"], id=ids if revisions.height else [])
    known = pl.concat(
        each.select("_file", "id") for each in (supplied, made.join(revisions, on="revision_id"))
    )
    known = known.unique().with_columns(_had=True)
    return rows.join(known, on=["_file", "id"], how="left", maintain_order="left")["_had"].fill_null(False)


def _checksum(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def stated_by_responses_alone(reader: Reader, table: sa.Table, ids: pl.Series, column: str) -> pl.Series:
    """Those of these rows whose column a file of responses stated, and no trials table or design did."""
    sources = supplies.sources(reader).filter(replaced=False)
    responses = pl.col("command") == "ingest responses"
    by_responses, by_others = (
        supplies.suppliers(reader, table, ids, sources.filter(kind)["id"], column)["id"]
        for kind in (responses, ~responses)
    )
    alone = supplies.without(by_responses, by_others)
    return reader.read(table, ["id"], id=alone, revision_id=sources["revision_id"].unique())["id"]
