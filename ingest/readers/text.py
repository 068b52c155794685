"""Files as bytes and as text, within the limits that every reader shares."""

import gzip
import zlib
from pathlib import Path

import polars as pl
from charset_normalizer import from_bytes

from ...store.errors import UserError

MAX_BYTES = 1024**3
MAX_COLUMNS = 20_000
MAX_NESTING = 32

# Left free, the choice among single-byte code pages turns one "é" in a long table into another letter.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def extension(path: Path) -> str:
    """The lower-case extension that says what a file holds, looking past `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def too_large(path: Path) -> UserError:
    return UserError(f"{path} holds more than {MAX_BYTES // 1024**2:,} MB. Split it, or save it as Parquet.")


def one_spelling(cells: pl.Expr) -> pl.Expr:
    """Text that looks alike must be one key, though macOS writes é as two characters and pages use NBSP."""
    return cells.str.normalize("NFC").str.replace_all("\xa0", " ", literal=True)


def read_bytes(path: Path) -> bytes:
    """Read a file, unpacking it if its name ends in `.gz`.

    Raises UserError if it is unreadable or holds more than MAX_BYTES.
    """
    try:
        if path.stat().st_size > MAX_BYTES:
            raise too_large(path)
        if path.suffix.lower() != ".gz":
            return path.read_bytes()
        with gzip.open(path) as packed:
            content = packed.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from None
    if len(content) > MAX_BYTES:
        raise too_large(path)
    return content


def read_text(path: Path, encoding: str | None = None) -> str:
    """Read a text file, with every line ending as a line feed.

    Raises UserError if it is not text in the given encoding, or else in one of ENCODINGS.
    """
    allowed = [encoding] if encoding else ENCODINGS
    matches = from_bytes(read_bytes(path), cp_isolation=allowed, threshold=100, language_threshold=1)
    # Not `best()`, which can rank a Windows reading above valid UTF-8 that has a few symbols in it.
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    text = None if match is None else str(match)
    if text and "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise UserError(f"{path} is not text: line {line} has a NUL character. Save it as UTF-8.")
    if text is None:
        raise UserError(
            f"{path} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
            "Save it as UTF-8, or give its `encoding` in a mapping."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
