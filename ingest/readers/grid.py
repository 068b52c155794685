"""A grid of cells as a table: its header, and the rows that are data."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import polars as pl

from ...store.errors import UserError
from .delimited import sample_rows
from .headers import SAMPLE_ROWS, filled, find_header, fold, has_number, known_names, unique_names

Header = Sequence[str | None]

TOTALS = r"(?i)^(((grand )?totals?|sum|mean|average):?|```)$"
_PADDING = " \t\n\r\xa0\ufeff\u200b\u202f\u3000"


def tidy(grid: pl.DataFrame, may_be_padded: bool = True) -> pl.DataFrame:
    """Strip the cells, and drop empty rows."""
    names = [c.name for c in grid if c.dtype == pl.String and c.null_count() < grid.height]
    if not names:
        return grid.clear()
    cells = pl.selectors.by_name(names).as_expr()
    if may_be_padded:
        grid = grid.with_columns(cells.str.strip_chars(_PADDING))
        grid = grid.with_columns(pl.when(cells != "").then(cells))
    if any(grid[name].null_count() == 0 for name in names):
        return grid
    return grid.filter(pl.any_horizontal(cells.is_not_null()))


def name_columns(
    grid: pl.DataFrame,
    known: Collection[str],
    stated: bool | tuple[str, ...] | None,
    file: str,
    text: str = "",
    separator: str | None = None,
) -> tuple[pl.DataFrame, bool, dict[str, int]]:
    """The rows under their column names, whether the grid had a header, and the rows left out by reason.

    `stated` is a layout's `header`. Raises UserError for a row that is wider than its header.
    """
    cells, left_out = grid.drop("_line"), Counter[str]()
    sample = cells.head(SAMPLE_ROWS).rows()
    used = [int(column.name) for column in cells if column.null_count() < grid.height]
    is_named = any(known_names(row, known) and not has_number(row) for row in sample)
    if not (stated is True or (stated is None and (is_named or _heads_a_matrix(sample, text)))):
        header = stated if isinstance(stated, tuple) else [str(i + 1) for i in range(max(used) + 1)]
        if len(header) > min(cells.width, max(used) + 2):
            raise UserError(
                f"{file} has {max(used) + 1} columns, but the mapping's `header` names {len(header)}."
            )
        body = _without_asides(grid, used, left_out, False)
        return _under(header, body, file, separator), False, dict(left_out)
    index = find_header(sample, known)
    header, body = sample[index], _without_asides(grid.slice(index + 1), used, left_out, True)
    if separator is not None:
        start = text.split("\n", grid["_line"][index] - 1)[-1] if grid["_line"][index] > 1 else text
        header = header[: max(_width(header), len(sample_rows(start, separator)[0]))]
        if _has_row_names(header, body, start, separator):
            header = (None, *header)
    parts = [
        _under(own, rows, file, separator)
        for own, rows in _joined_files(header, body, used, left_out).items()
    ]
    if len(parts) == 1:
        return parts[0], True, dict(left_out)
    spelling = {fold(name): name for name in parts[0].columns}
    others = (
        part.rename({n: spelling.get(fold(n), n) for n in part.columns if n not in parts[0].columns})
        for part in parts[1:]
    )
    return pl.concat([parts[0], *others], how="diagonal").sort("_line"), True, dict(left_out)


def _width(header: Header) -> int:
    return max(i for i, cell in enumerate(header) if cell) + 1


def _under(header: Header, body: pl.DataFrame, file: str, separator: str | None) -> pl.DataFrame:
    used = {int(column.name) for column in body if column.name != "_line" and column.count()}
    spare = [pl.col(str(i)).is_not_null() for i in used if i >= len(header)]
    if spare:
        raise UserError(
            f"{file}, line {body.filter(pl.any_horizontal(spare))['_line'][0]}: this row has more than the "
            f"{len(header)} cells that the header names. Put quotes around any value that contains "
            f"{separator!r}, or name the extra column."
        )
    names = unique_names(header, file)
    kept = [body[str(i)].alias(name) for i, name in enumerate(names) if header[i] or i in used]
    return pl.DataFrame([*kept, body["_line"]])


def _heads_a_matrix(rows: Sequence[Header], text: str) -> bool:
    """Whether the first full row names the columns of rows that have names of their own."""
    first, *others = rows[find_header(rows, ()) :]
    if not others:
        return False
    is_one_short = filled(first) == filled(others[0]) - 1 and text.startswith('"')
    has_empty_corner = first[0] is None and others[0][0] is not None
    names = {row[0] for row in others}
    return is_one_short or has_empty_corner or (len(names) == len(others) > 1 and names <= set(first[1:]))


def _has_row_names(header: Header, body: pl.DataFrame, text: str, separator: str) -> bool:
    """Whether R's write.table began each row with a name, for which it gives the header no cell."""
    if body.is_empty() or body[str(len(header))].has_nulls() or body["0"].n_unique() < body.height:
        return False
    are_quoted = re.match(r'".*\n"', text)
    numbers = body["0"].cast(pl.Int64, strict=False)
    are_counted = separator == "\t" and not numbers.has_nulls() and numbers.is_sorted()
    return bool(are_quoted) or are_counted or body["0"].to_list() == list(header)


def _joined_files(
    header: Header, body: pl.DataFrame, used: list[int], left_out: Counter[str]
) -> dict[Header, pl.DataFrame]:
    """The rows under each header, where files that may differ in their columns were joined end to end."""
    words = [name for name in header if name and not has_number([name])]
    spellings = {spelt for word in words for spelt in (word, word.lower(), word.upper(), word.title())}
    starts_with_a_name = pl.any_horizontal(pl.col(map(str, used[:3])).is_in(spellings).fill_null(False))
    named = [(i, name) for i, name in enumerate(header) if name][:3]
    begins_alike = pl.all_horizontal(pl.col(str(i)) == name for i, name in named)
    filled_cells = pl.concat_list(pl.col(map(str, used))).list.drop_nulls()
    matches, cells = filled_cells.list.eval(pl.element().is_in(spellings)).list.sum(), filled_cells.list.len()
    found = body.with_row_index("_row").filter(starts_with_a_name | begins_alike)
    found = found.filter(
        begins_alike | ((matches > 1) & (matches * 2 > pl.min_horizontal(cells, len(words))))
    )
    starts, previous = defaultdict[Header, list[int]](list, {header: [0]}), -1
    for index, *row, line in found.iter_rows():
        own = tuple(row[: max(_width(row), len(header))])
        # Short names such as A and B can be data too, so only longer ones count as signs of a header.
        is_alike = own[:3] == header[:3] or len({c for c in own if c in spellings and len(c) > 2}) > 1
        # Right under a header, a row that repeats only some of its names holds labels, as in Qualtrics.
        if set(header) - {None} <= set(own) or (is_alike and index > previous + 1):
            starts[own].append(line)
            previous = index
    if not (lines := [line for own in starts.values() for line in own if line]):
        return {header: body}
    left_out["repeated header"] = len(lines)
    is_header = pl.col("_line").is_in(lines)
    start = pl.when(is_header).then("_line").forward_fill().fill_null(0)
    return {own: body.filter(start.is_in(begins) & ~is_header) for own, begins in starts.items()}


def _without_asides(
    body: pl.DataFrame, used: list[int], left_out: Counter[str], has_header: bool
) -> pl.DataFrame:
    """Drop comment lines, a rule under the header, and a row of totals."""
    first, *others = (pl.col(str(i)) for i in used)
    if others and body[str(used[0])].str.starts_with("#").any():
        alone = pl.all_horizontal(other.is_null() for other in others)
        is_comment = first.str.starts_with("#") & first.str.contains(" ", literal=True) & alone
        if (found := body.select(is_comment.fill_null(False)).to_series()).any():
            body, left_out["comment line"] = body.filter(~found), int(found.sum())
    if body.height > 1:
        top, bottom = (body.slice(index, 1).select(first, *others).row(0) for index in (0, -1))
        label = next(cell for cell in bottom if cell)
        if None in bottom and re.fullmatch(TOTALS, label):
            body, left_out["totals or closing line"] = body.head(-1), 1
        if has_header and not any(cell and cell.strip("-=") for cell in top):
            body, left_out["rule under the header"] = body.slice(1), 1
    return body
