"""Column names: comparing them, and finding the row that holds them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

from ...store.errors import UserError
from .text import MAX_COLUMNS

SAMPLE_ROWS = 100

_UNNAMED = re.compile(r"|Unnamed: \d+|\.\.\.\d+")  # also as pandas and readr write a nameless column back


@lru_cache(maxsize=10_000)
def fold(name: str) -> str:
    """The form in which names and answer words are compared: without letter case or spacing."""
    return re.sub(r"[\s_\ufeff\u200b]+|(?<=\w)-(?=\w)", "", unicodedata.normalize("NFKC", name).casefold())


def attribute_name(name: str) -> str:
    """The name under which a user's own column is stored: `Native Language` is `native_language`."""
    return re.sub(r"[\s_]+", "_", name.strip().lower()).strip("_")


def known_names(row: Sequence[str | None], known: Collection[str]) -> int:
    return len({fold(cell) for cell in row if cell}.intersection(known))


def has_number(row: Sequence[str | None]) -> bool:
    return any(cell and re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", cell) for cell in row)


def filled(row: Sequence[str | None]) -> int:
    return sum(1 for cell in row if cell and cell.strip())


def find_header(rows: Sequence[Sequence[str | None]], known: Collection[str]) -> int:
    """The index of the header among a table's first rows, below any title.

    It is the first row with the most `known` (folded) names; without any, the first that is about as
    full as the rows usually are, but for the cell above the rows' own names, which R and pandas leave out.
    """
    matches = [known_names(row, known) for row in rows]
    if any(matches):
        best = matches.index(max(matches))
        # Where files were joined end to end, the best match may be a later file's header. An earlier row with
        # mostly the same names is then the first header.
        names = {fold(cell) for cell in rows[best] if cell}
        shared = [known_names(row, names) for row in rows[: max(best - 1, 0)]]
        return next((i for i, n in enumerate(shared) if n > 1 and n * 2 > filled(rows[i])), best)
    counts = [filled(row) for row in rows]
    usual = Counter(count for count in counts if count).most_common(1)
    for index, (row, count) in enumerate(zip(rows, counts, strict=True)):
        lacks_corner = count > 1 or (row[0] is None and rows[-1][0] is not None)
        if usual and count + lacks_corner >= usual[0][0]:
            return index
    return 0


def unique_names(header: Sequence[str | None], file: str) -> list[str]:
    """Name every column: an unnamed one is `#3`, and the second `Q1` is `Q1#2`.

    Raises UserError beyond MAX_COLUMNS.
    """
    if len(header) > MAX_COLUMNS:
        raise UserError(f"{file} has more than {MAX_COLUMNS:,} columns. Keep only those that you need.")
    seen = Counter[str]({"_line": 1, "_file": 1})
    names = []
    for position, cell in enumerate(header, 1):
        name = " ".join((cell or "").strip("\ufeff").split())
        name = f"#{position}" if _UNNAMED.fullmatch(name) else name
        while seen[name]:
            seen[name] += 1
            name = f"{name}#{seen[name]}"
        seen[name] += 1
        names.append(name)
    return names
