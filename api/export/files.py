"""Writing a file whole or not at all, and frames as CSV or Parquet."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import polars as pl

from ...store.errors import UserError
from ...store.spreadsheet_text import spreadsheet_safe

SEPARATORS = {".csv": ",", ".tsv": "\t"}
TABLE_FORMATS = (*SEPARATORS, ".parquet")


def require_free(path: Path, formats: tuple[str, ...] = (), *, overwrite: bool) -> None:
    """Raises UserError if the file exists and must be kept, or its extension is not among `formats`."""
    if formats and path.suffix.lower() not in formats:
        raise UserError(f"The name of {path} must end in {', '.join(formats[:-1])} or {formats[-1]}.")
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name a file.")
    if path.exists() and not overwrite:
        raise UserError(f"{path} exists. Choose another name, or add --overwrite.")


@contextmanager
def written(path: Path) -> Iterator[Path]:
    """Give a draft to write, which becomes the file once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_frame(frame: pl.DataFrame, path: Path) -> None:
    """Write CSV, TSV or Parquet, by the extension."""
    suffix = path.suffix.lower()
    with written(path) as draft:
        if suffix == ".parquet":
            frame.write_parquet(draft)
        else:
            flat(frame).write_csv(draft, separator=SEPARATORS[suffix])


def flat(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame as a CSV file can hold it: what is nested becomes JSON, and no text is a formula."""
    as_json = partial(json.dumps, default=str, ensure_ascii=False)
    texts = (
        pl.Series(
            column.name, [None if cell is None else as_json(cell) for cell in column.to_list()], pl.String
        )
        for column in frame.iter_columns()
        if column.dtype.is_nested() or column.dtype in (pl.Duration, pl.Binary)
    )
    return spreadsheet_safe(frame.with_columns(texts))
