"""The one way in for tables: any file, with or without a mapping, as a standard table."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from ...store.errors import UserError, examples
from .columns import LISTENER_ATTRIBUTE, REALS, STANDARDS, WHOLE_NUMBERS, Kind
from .headers import attribute_name, fold
from .mapped import Mapped, apply_mapping
from .mapping import Mapping, Source, read_mapping
from .numbers import parse_numbers
from .pair_lists import name_list_columns
from .platforms import FILE_NAME, PRESETS, column, recognise_platform
from .table import Table, read_table
from .tasks import TASK_WORDS, spell_responses, without_other_tasks
from .text import one_spelling
from .words import TRUTHS, choose, respell, without_missing

_IDENTIFYING = re.compile(r"^(first|last|full|sur)?name$|e?mail|^ip(address)?$|phone(number)?$|address$")


@dataclass(frozen=True)
class Rows:
    """A standard table, in the order of its files and lines.

    `frame` has the standard columns that the input gave, and `_file` and `_line`. Keys are text, and an
    empty cell is null. `truth` is `same` or `different`. `response` is one of those, a position as text
    ("0" for absent), or null. `lineup` is joined by `|`. A listener's attributes are `listener.NAME`.
    """

    frame: pl.DataFrame
    left_out: dict[str, int] = field(default_factory=dict)
    ignored_columns: tuple[str, ...] = ()
    confidence_scale: tuple[float, float] | None = None
    rating_scale: tuple[float, float] | None = None


def read_standard(paths: Sequence[Path], kind: Kind, mapping: Path | None = None) -> Rows:
    """Read files as one standard table of this kind.

    Raises UserError, with the file, line and column, for anything that cannot be read for certain.
    """
    stated = read_mapping(mapping) if mapping else Mapping()
    frames, left_out, ignored, named_by_file = [], Counter[str](), {}, {}
    for path in {path.resolve(): path for path in paths}.values():
        table = _read(path, kind, stated)
        mapped = _map(table, kind, stated)
        frames.append(_typed(mapped, kind, table, stated))
        left_out.update(mapped.left_out + Counter(table.left_out))
        ignored |= dict.fromkeys(name for name in table.columns if name not in mapped.used_columns)
        by_file = mapped.sources.get("listener") == Source((FILE_NAME,))
        if by_file and named_by_file.setdefault(path.name, path) != path:
            raise UserError(
                f"{named_by_file[path.name]} and {path} would be one listener, since a file's name is the "
                'listener. To use the folder\'s name, put `listener = "(folder)"` under [columns].'
            )
    frame = pl.concat(frames, how="diagonal")
    if frame.is_empty() and left_out:
        why = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
        raise UserError(f"Every row of {paths[0]} was left out ({why}). Check the mapping against the file.")
    return Rows(frame, dict(left_out), tuple(ignored), stated.confidence_scale, stated.rating_scale)


def _read(path: Path, kind: Kind, mapping: Mapping) -> Table:
    layout = mapping.layout
    if mapping.columns or mapping.repeats or mapping.platform:
        known = [*mapping.names, *(PRESETS[mapping.platform].marks if mapping.platform else ())]
        known += STANDARDS[kind].names if STANDARDS[kind].keeps_other_columns else []
    elif kind in ("trials", "scores"):
        # `target` is also a word in the rows of a Kaldi list, which has no header.
        return read_table(path, set(STANDARDS[kind].names) - {"target"}, layout)
    else:
        known = STANDARDS[kind].names
    return read_table(path, known, replace(layout, header=True) if layout.header is None else layout)


def _map(table: Table, kind: Kind, mapping: Mapping) -> Mapped:
    """Where a mapping names no columns, the file's own standard names are used."""
    names_columns = bool(mapping.columns or mapping.repeats or mapping.platform)
    if names_columns and (kind == "listeners" or not STANDARDS[kind].keeps_other_columns):
        return apply_mapping(table, mapping, kind)
    taken = {table.find(name) for source in mapping.columns.values() for name in source.columns}
    found = {name: c for name, c in _standard_columns(table, kind, mapping).items() if c not in taken}
    sources = {name: Source((c,)) for name, c in found.items()} | mapping.columns
    if names_columns or mapping.keep or mapping.drop or mapping.values or mapping.non_answers:
        return apply_mapping(table, replace(mapping, columns=sources), kind)
    frame = table.frame.select(*(column(c).alias(name) for name, c in found.items()), "_line")
    return Mapped(frame, sources, set(found.values()), Counter(), mapping.time_unit or "ms")


def _standard_columns(table: Table, kind: Kind, mapping: Mapping) -> dict[str, str]:
    """Each standard column's name in the file."""
    if not table.has_header and not isinstance(mapping.layout.header, tuple):
        return name_list_columns(table, kind == "scores") if kind in ("trials", "scores") else {}
    standard = STANDARDS[kind]
    found = {
        name: table.find(name, *standard.aliases.get(name, ()))
        for name in standard.columns
        if name not in mapping.columns
    }
    sources = {name: found_as for name, found_as in found.items() if found_as}
    for other in table.columns:
        name = attribute_name(other)
        if other in sources.values() or "#" in other[:1] or not name:
            continue
        if kind == "listeners" and _IDENTIFYING.search(fold(name)):
            continue
        if standard.keeps_other_columns or (kind == "responses" and name.startswith(LISTENER_ATTRIBUTE)):
            sources.setdefault(name.removeprefix(LISTENER_ATTRIBUTE) if kind == "listeners" else name, other)
    return sources


def _typed(mapped: Mapped, kind: Kind, table: Table, mapping: Mapping) -> pl.DataFrame:
    """Check that the needed columns are there, and give numbers and words their standard form."""
    standard, frame = STANDARDS[kind], mapped.frame.with_columns(_file=pl.lit(table.file))
    if not table.is_ascii:
        frame = frame.with_columns(one_spelling(pl.col(pl.String).exclude("path", "_file")))
    for group in standard.needs:
        if not set(group) & set(frame.columns):
            raise _missing_column(group, table, mapping)
    if kind in ("trials", "responses"):
        frame = without_other_tasks(frame)
    for name in mapped.frame.columns:
        source = mapped.sources.get(name, Source())
        label = source.columns[0] if source.columns and len(mapping.repeats) < 2 else name
        is_measure = kind == "measurements" and name not in (*standard.columns, "_line")
        is_shifted = source.add is not None or source.multiply is not None
        if is_measure or is_shifted or (name in standard.columns and name in (*REALS, *WHOLE_NUMBERS)):
            is_real = is_measure or name in REALS
            values = parse_numbers(
                frame,
                name,
                whole=not is_real,
                decimal=mapping.layout.decimal,
                separator=table.separator,
                source=label,
            )
            if is_shifted:
                values = values * (1 if source.multiply is None else source.multiply) + (source.add or 0)
                values = values if is_real else values.cast(pl.Int64)
            if name == "rt_ms" and mapped.time_unit == "s":
                values = (values * 1000).round(6)
            if not is_real and name not in WHOLE_NUMBERS:
                values = values.cast(pl.String)
        elif name not in standard.columns:
            continue
        elif name in ("truth", "task"):
            values = choose(frame, name, TRUTHS if name == "truth" else TASK_WORDS, label)
        elif name in ("reason", "group"):
            values = respell(frame, name, without_missing)
        elif name == "item":
            values = frame[name].replace("NA", None)
        elif name == "lineup":
            values = frame[name].str.replace_all(r"\s*\|\s*", "|").replace("NA", None)
        else:
            continue
        frame = frame.with_columns(values.alias(name))
    if kind == "responses" and "response" in frame.columns:
        named = mapped.sources.get("response", Source()).columns
        frame = spell_responses(frame, named[0] if named and len(mapping.repeats) < 2 else "")
    return frame


def _missing_column(group: tuple[str, ...], table: Table, mapping: Mapping) -> UserError:
    wanted = " or ".join(map(repr, group))
    if mapping.columns or mapping.repeats or mapping.platform:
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
