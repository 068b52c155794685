"""Apply a mapping to a table, to give text cells under standard names."""

import logging
from collections import Counter
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

import polars as pl

from ...store.errors import UserError, examples, unknown
from .cells import find_column, has_any, spelling, translations, wildcards
from .columns import (
    ANSWERS,
    ATTRIBUTES,
    LISTENER_ATTRIBUTE,
    STANDARDS,
    STIMULI,
    TRIAL_ATTRIBUTE,
    Kind,
)
from .gathering import gather, leave_out
from .mapping import Mapping, Source
from .platforms import PRESETS
from .platforms.preset import FILE_NAME, FOLDER_NAME, Preset
from .table import Table
from .words import respell

log = logging.getLogger(__name__)

COLUMN_NAME, CELL = "(column)", "(cell)"


@dataclass(frozen=True)
class Mapped:
    """Text cells under standard names, and `_line`."""

    frame: pl.DataFrame
    sources: dict[str, Source]
    used_columns: set[str]
    left_out: Counter[str]
    time_unit: str


def apply_mapping(table: Table, mapping: Mapping, kind: Kind) -> Mapped:
    """Raises UserError if the mapping does not fit the table, or leaves its meaning open."""
    path = Path(table.file)
    names = {FILE_NAME: Path(path.name.removesuffix(".gz")).stem, FOLDER_NAME: path.resolve().parent.name}
    table = replace(table, frame=table.frame.with_columns(pl.lit(v).alias(k) for k, v in names.items()))
    preset = PRESETS[mapping.platform].prepare(table, mapping) if mapping.platform else Preset(table)
    left_out, frame = Counter[str](), preset.table.frame
    for reason, never in preset.never.items():
        frame = leave_out(frame, never, reason, left_out)
    table = replace(table, frame=frame)
    preset = replace(preset, table=table)
    mapping = _for_this_table(mapping, table, kind)
    stacked = _stacked_columns(preset, mapping) if kind in ("responses", "scores") else []
    if stacked:
        others = [name for name in frame.columns if name not in stacked]
        frame = frame.unpivot(stacked, index=others, variable_name=COLUMN_NAME, value_name=CELL)
        table = replace(table, frame=frame)
        preset = replace(preset, table=table)
    common = _of_kind(mapping.columns, kind, mapping)
    repeats = [sources for repeat in mapping.repeats if (sources := _of_kind(repeat, kind, mapping))]
    frames, used, sources = [], {find_column(table, name) for name in (*mapping.keep, *mapping.drop)}, {}
    for repeat in repeats or [{}]:
        sources = _with_defaults(common | repeat, preset, kind)
        rows = gather(preset, mapping, sources, kind, left_out)
        if (repeats or stacked) and (answers := [name for name in (*ANSWERS, "score") if name in sources]):
            empty = pl.all_horizontal(pl.col(answers).is_null())
            rows = leave_out(rows, empty, "question not answered", left_out)
        frames.append(_translated(rows, mapping))
        used |= {find_column(table, name) for source in sources.values() for name in source.names}
    used |= {*preset.used_columns, *stacked}
    frame = pl.concat(frames, how="diagonal").sort("_line", maintain_order=True)
    # A row's place in the running order does not order the answers within it.
    if (repeats or stacked) and "trial_number" not in sources:
        frame = frame.drop("trial_number", strict=False)
    return Mapped(frame, sources, used, +left_out, mapping.time_unit or preset.time_unit)


def _stacked_columns(preset: Preset, mapping: Mapping) -> list[str]:
    """The columns that `stack` picks, less those that have another part to play."""
    if not mapping.stack:
        return []
    table, wanted = preset.table, wildcards(mapping.stack)
    names = (*mapping.names, *(name for source in preset.defaults.values() for name in source.names))
    taken = {FILE_NAME, FOLDER_NAME, *(find_column(table, n) for n in names if n not in (COLUMN_NAME, CELL))}
    found = [n for n in table.columns if n not in taken and n[0] != "#" and wanted.fullmatch(spelling(n))]
    if not found:
        raise UserError(f"`stack` picks no column of {table.file}, which has {examples(table.columns, 12)}.")
    log.info(f"Stacked {len(found):,} columns: {examples(found, 40)}.")
    return found


def _for_this_table(mapping: Mapping, table: Table, kind: Kind) -> Mapping:
    """Set aside what this table lacks and may lack: optional columns, and those of a study's other tables."""
    columns = {n: s for n, s in mapping.columns.items() if not s.optional or has_any(table, s.names)}
    of_trials = [n for n in columns if n in STANDARDS["trials"].columns or n.startswith(TRIAL_ATTRIBUTE)]
    groups = [["truth"]] if kind == "scores" else []
    if kind == "responses":
        groups.append([name for name in columns if name.startswith(LISTENER_ATTRIBUTE)])
        if "trial" in columns and not set(STIMULI).isdisjoint(columns):
            groups.append([name for name in of_trials if name != "trial"])
    for group in groups:
        named = {name: columns[name].names for name in group if name in columns and columns[name].names}
        wanted = [name for names in named.values() for name in names]
        is_misspelt = any(get_close_matches(name, table.columns, cutoff=0.8) for name in wanted)
        if named and not (has_any(table, wanted) or is_misspelt):
            log.info(
                f"{table.file} has no column for {examples(named, 12)}, which must come from another table."
            )
            columns = {name: source for name, source in columns.items() if name not in named}
    if kind == "responses" or set(ANSWERS).isdisjoint(columns):
        return replace(mapping, columns=columns)
    keep, drop = (
        {n: words for n, words in each.items() if has_any(table, [n])}
        for each in (mapping.keep, mapping.drop)
    )
    return replace(mapping, columns=columns, keep=keep, drop=drop)


def _of_kind(sources: dict[str, Source], kind: Kind, mapping: Mapping) -> dict[str, Source]:
    """One mapping may serve a study's trials, responses, scores and listeners; each takes its own part."""
    standard, chosen = STANDARDS[kind], {}
    of_a_study = {*STANDARDS["responses"].columns, *STANDARDS["scores"].columns}
    for name, source in sources.items():
        if kind == "listeners" and name.startswith(LISTENER_ATTRIBUTE):
            chosen[name.removeprefix(LISTENER_ATTRIBUTE)] = source
        elif name.startswith(ATTRIBUTES):
            if name.startswith(standard.attributes):
                chosen[name] = source
        elif name in standard.columns:
            chosen[name] = source
        elif kind == "listeners" and name in of_a_study and set(ANSWERS) & {*sources, *mapping.values}:
            continue
        elif standard.keeps_other_columns:
            chosen[name] = source
        elif name not in of_a_study:
            raise UserError(f"{mapping.file}: {unknown('standard column', name, standard.columns)}")
    return chosen


def _with_defaults(sources: dict[str, Source], preset: Preset, kind: Kind) -> dict[str, Source]:
    defaults = {name: source for name, source in preset.defaults.items() if name in STANDARDS[kind].columns}
    if set(ANSWERS) & set(sources):
        defaults.pop("response", None)
    if "rating" in sources and sources["rating"].columns == defaults.get("confidence", Source()).columns:
        defaults.pop("confidence", None)
    return defaults | sources


def _translated(rows: pl.DataFrame, mapping: Mapping) -> pl.DataFrame:
    """Replace the study's own words, and move its non-answers to `reason`."""
    answer = next((name for name in ANSWERS if name in rows.columns), None)
    if answer and mapping.non_answers:
        reasons = translations(mapping.non_answers, mapping.file)
        reason = respell(rows, answer, lambda cell: reasons.get(spelling(cell)))
        # On a combined scale, the confidence is read from the same cell as the decision.
        same_cell = [n for n in (answer, "confidence") if n in rows.columns and rows[n].equals(rows[answer])]
        rows = rows.with_columns(
            *(rows[name].set(reason.is_not_null(), None) for name in same_cell),
            reason=pl.coalesce(reason, pl.col("^reason$")),
        )
    for name in rows.columns:
        if words := mapping.values.get(name) or mapping.values.get(name.partition(".")[2]):
            known = translations(words, mapping.file)
            rows = rows.with_columns(respell(rows, name, lambda c, known=known: known.get(spelling(c), c)))
    return rows
