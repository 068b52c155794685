"""The one way in for tables: any file, with or without a mapping, as a standard table."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from ...store.errors import UserError, examples
from .cells import has_any
from .columns import ANSWERS, SCORE_HEADERS, STANDARDS, STIMULI, Kind
from .headers import fold
from .mapped import Mapped, apply_mapping
from .mapping import Mapping, Source, read_mapping
from .matrix import as_pairs, is_matrix
from .platforms import PRESETS, recognise_platform
from .platforms.preset import FILE_NAME
from .table import Table, column, read_table
from .text import NoRows
from .typed import typed
from .unmapped import find_columns

log = logging.getLogger(__name__)

_SCORE_SCALES = {fold(header): scale for header, scale in SCORE_HEADERS.items()}


@dataclass(frozen=True)
class Rows:
    """A standard table, in the order of its files and lines.

    `frame` has the standard columns that the input gave, and `_file` and `_line`. Keys are text, and an
    empty cell is null. `truth` is `same`, `different` or `spoof`. `response` is a decision, a position as
    text ("0" for absent), a voice's name, or null. `lineup` and `listens_lineup` are joined by `|`.
    `answered_at` is in ISO 8601. Attributes are text: `listener.NAME`, `trial.NAME` and `response.NAME`.
    """

    frame: pl.DataFrame
    left_out: dict[str, int] = field(default_factory=dict)
    ignored_columns: tuple[str, ...] = ()
    confidence_scale: tuple[float, float] | None = None
    rating_scale: tuple[float, float] | None = None
    question: str | None = None
    score_scale: str | None = None


def read_standard(paths: Sequence[Path], kind: Kind, mapping: Path | None = None) -> Rows:
    """Read files as one standard table of this kind.

    Raises UserError, with the file, line and column, for anything that cannot be read for certain.
    """
    stated = read_mapping(mapping) if mapping else Mapping()
    frames, left_out, ignored, named_by_file = [], Counter[str](), {}, {}
    score_scale = stated.score_scale
    passed_over: list[NoRows] = []
    for path in {path.resolve(): path for path in paths}.values():
        try:
            table = _read(path, kind, stated)
            if kind == "responses":
                _require_answers(table, stated)
        except NoRows as error:
            passed_over.append(error)
            continue
        mapped = _map(table, kind, stated)
        for group in STANDARDS[kind].needs:
            if not set(group) & set(mapped.frame.columns):
                raise _missing_column(group, table, stated)
        frames.append(typed(mapped, kind, table, stated))
        score_scale = score_scale or _scale_in_header(mapped.sources.get("score", Source()))
        left_out.update(mapped.left_out + Counter(table.left_out))
        ignored |= dict.fromkeys(name for name in table.columns if name not in mapped.used_columns)
        by_file = mapped.sources.get("listener") == Source((FILE_NAME,))
        if by_file and named_by_file.setdefault(path.name, path) != path:
            raise UserError(
                f"{named_by_file[path.name]} and {path} would be one listener, since a file's name is the "
                'listener. To use the folder\'s name, put `listener = "(folder)"` under [columns].'
            )
    if not frames:
        raise passed_over[0]
    for error in passed_over:
        log.warning(f"Left out, as a file without answers: {error}")
    left_out.update({"a file without answers": len(passed_over)} if passed_over else {})
    frame = pl.concat(frames, how="diagonal")
    if frame.is_empty() and left_out:
        why = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
        raise UserError(f"Every row of {paths[0]} was left out ({why}). Check the mapping against the file.")
    scales = stated.confidence_scale, stated.rating_scale
    return Rows(frame, dict(left_out), tuple(ignored), *scales, stated.question, score_scale)


def _require_answers(table: Table, mapping: Mapping) -> None:
    """Raises NoRows for a run that ended before its first trial, and so has none of a trial's columns yet."""
    if table.frame.is_empty():
        raise NoRows(f"{table.file} has no rows to store.")
    for group in (ANSWERS, ("trial", *STIMULI)) if mapping.platform else ():
        sources = [source for name, source in mapping.columns.items() if name in group]
        # A jsPsych file that ends before the first trial still has `response` and `stimulus`, from its
        # instructions. So where a source has a `where`, its columns show whether there were trials.
        names = [name for source in sources for name in source.where or source.names]
        if names and not has_any(table, names):
            raise NoRows(str(table.no_column(names[0])))


def _scale_in_header(score: Source) -> str | None:
    is_as_saved = score.columns and score.multiply is None and score.add is None
    return _SCORE_SCALES.get(fold(score.columns[0])) if is_as_saved else None


def _read(path: Path, kind: Kind, mapping: Mapping) -> Table:
    layout = mapping.layout
    if mapping.names_columns:
        known = [*mapping.names, *(PRESETS[mapping.platform].marks if mapping.platform else ())]
        known += STANDARDS[kind].names if STANDARDS[kind].keeps_other_columns else []
    elif kind in ("trials", "scores"):
        # `target` is also a word in the rows of a Kaldi list, which has no header.
        table = read_table(path, set(STANDARDS[kind].names) - {"target"}, layout)
        return as_pairs(table, layout.decimal) if kind == "scores" and is_matrix(table) else table
    else:
        known = STANDARDS[kind].names
    return read_table(path, known, replace(layout, header=True) if layout.header is None else layout)


def _map(table: Table, kind: Kind, mapping: Mapping) -> Mapped:
    """Where a mapping names no columns, the file's own standard names are used."""
    if mapping.names_columns and (kind == "listeners" or not STANDARDS[kind].keeps_other_columns):
        return apply_mapping(table, mapping, kind)
    found = find_columns(table, kind, mapping)
    sources = {name: Source((c,)) for name, c in found.items()} | mapping.columns
    changes_rows = mapping.keep or mapping.drop or mapping.values or mapping.non_answers
    if mapping.columns or mapping.names_columns or changes_rows:
        return apply_mapping(table, replace(mapping, columns=sources), kind)
    frame = table.frame.select(*(column(c).alias(name) for name, c in found.items()), "_line")
    return Mapped(frame, sources, set(found.values()), Counter(), mapping.time_unit or "ms")


def _missing_column(group: tuple[str, ...], table: Table, mapping: Mapping) -> UserError:
    wanted = " or ".join(map(repr, group))
    if mapping.names_columns:
        return UserError(
            f"{mapping.file} does not say where to find {wanted}. Name it under [columns]: "
            f"{table.file} has {examples(table.columns, 12)}."
        )
    platform = recognise_platform(table)
    remedy = (
        f"It is a {platform} export, so it needs a mapping" if platform else "Rename one, or add a mapping"
    )
    return UserError(
        f"{table.file} has no column {wanted}, only {examples(table.columns, 12)}. {remedy}: "
        f"`earwitness inspect {table.file}` prints one to start from."
    )
