"""Files as bytes and as text, within the limits that every reader shares."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

import polars as pl

from ...store.errors import UserError
from .formats import foreign_format

MAX_BYTES = 1024**3
MAX_COLUMNS = 20_000
MAX_NESTING = 32

_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_stated_encoding = ContextVar("encoding", default="utf-8")


class NoRows(UserError):
    """A file holds nothing to load, as after a run that was given up. Among others, it is passed over."""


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
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name the files in it, as in {path / '*.csv'}.")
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


def known_encoding(name: str) -> str:
    """Raises UserError if Python has no text encoding of this name."""
    try:
        b"a".decode(name, "ignore")
    except (LookupError, ValueError):
        raise UserError(f'There is no encoding {name!r}. An example is "cp1250".') from None
    return name


@contextmanager
def stated_encoding(name: str) -> Iterator[None]:
    """Within this, text files are in that encoding: one option serves every file that a command opens."""
    token = _stated_encoding.set(known_encoding(name))
    try:
        yield
    finally:
        _stated_encoding.reset(token)


def read_text(path: Path, encoding: str | None = None) -> str:
    """Read a text file, with every line ending as a line feed.

    Raises UserError if it is not text in the encoding of its byte-order mark, the stated one, or else UTF-8.
    """
    content = read_bytes(path)
    encoding = _MARKS.get(content[:3]) or _MARKS.get(content[:2]) or encoding or _stated_encoding.get()
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        raise foreign_format(path, content) or _undecodable(path, error, encoding) from None
    if "\0" in text:
        raise foreign_format(path, content) or _has_nul(path, content)
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    return text.replace("\n\ufeff", "\n")  # where files with byte-order marks were joined


def _has_nul(path: Path, content: bytes) -> UserError:
    line = content.count(b"\n", 0, content.find(0)) + 1
    return UserError(f"{path} is not text: line {line} has a NUL character. Save it as UTF-8.")


def _undecodable(path: Path, error: UnicodeDecodeError, encoding: str) -> UserError:
    before, after = error.object[: error.start], error.object[error.start :]
    if b"\0" in error.object:
        return _has_nul(path, error.object)
    gap = rb'[\s,;|"]'
    word = re.split(gap, before[-30:])[-1] + re.split(gap, after[:30])[0]
    line = max(before.count(b"\n"), before.count(b"\r")) + 1
    problem = f"{path}, line {line}: {word.decode(encoding, 'replace')!r} is not text in {encoding.upper()}."
    if error.encoding == "utf-8" and not before[: before.rfind(b"\n") + 1].isascii():
        return UserError(
            f"{problem} The lines above it are, so the file mixes encodings. Type that word again."
        )
    return UserError(
        f'{problem} Save the file as UTF-8 (in Excel, as "CSV UTF-8"), or state its encoding, with '
        f"--encoding or a mapping's `encoding`. With `--encoding cp1252`, which is Windows in western Europe "
        f"and America, that word is {word.decode('cp1252', 'replace')!r}. Others are cp1250 (central "
        "Europe), cp1251 (Cyrillic), mac_roman, shift_jis and gbk."
    )
