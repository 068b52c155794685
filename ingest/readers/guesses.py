"""Guessing a responses mapping from a table's column names and values, for the user to check."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from ...store.errors import UserError, examples
from .columns import ATTRIBUTES, LISTENER_ATTRIBUTE, STANDARDS
from .corpora.manifest import AUDIO_EXTENSION
from .headers import attribute_name, fold
from .mapping import Mapping
from .platforms import PRESETS
from .platforms.preset import Preset
from .table import Table, column

# Patterns for the column names that studies commonly use, once those are normalised by `fold`.
_SOUND = "(stim(ulus|uli)?|sound|audio|file|sample|voice|clip)"
_NAMES = {
    "listener": r"(listener|participant|subj(ect)?|rater|worker|annotator|judge)(id|nr|no)?$|^pid$",
    "stimulus_a": rf"(^|:)(first|left|enroll?|{_SOUND}(a|1))(id)?$",
    "stimulus_b": rf"(^|:)(second|right|test|{_SOUND}(b|2))(id)?$",
    "response": r"^(resp|answer|decision|choice|key|judge?ment)$|response$",
    "confidence": r"^(conf(idence)?|(how)?sure|certainty)\??(\.response|\.rating)?$",
    "trial_number": r"^(trial(no|nr|num)|(running|presentation|trial)order)$",
    "rating": r"^(rating|similarity)$",
    "rt_ms": r"^(rt|reactiontime|responsetime|latency)[(\[]?(ms|msec|s|sec)?[)\]]?$",
}
_SAME = re.compile(r"^s$|^same|^oneperson")
_DIFFERENT = re.compile(r"^d$|^diff|^twopeople")
_PRACTICE = r"(?i)^(practi[cs]e|training|warm.?up)"
_MOST_ANSWER_WORDS = 12


@dataclass
class Guess:
    """A mapping's tables. `settings` have a reason each, and `open_points` are comments, by table."""

    settings: dict[str, tuple[str, str]] = field(default_factory=dict)
    columns: dict[str, Any] = field(default_factory=dict)
    repeats: list[dict[str, Any]] = field(default_factory=list)
    answers: dict[str, list[str]] = field(default_factory=dict)
    drop: dict[str, list[str]] = field(default_factory=dict)
    open_points: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def guess_mapping(table: Table, mapping: Mapping) -> Guess:
    guess = Guess()
    try:
        preset = PRESETS[mapping.platform].prepare(table, mapping) if mapping.platform else Preset(table)
    except UserError as error:
        guess.open_points["[columns]"].append(str(error))
        return guess
    frame = preset.table.frame.filter(~pl.any_horizontal(False, *preset.never.values()))
    table = Table(table.file, frame.drop(c.name for c in frame if not c.count()))
    if mapping.platform == "qualtrics":
        cells = _guess_questions(table, guess)
    else:
        _guess_columns(table, preset, guess, bool(mapping.platform))
        cells = _guess_screens(table, preset, guess)
        if table.columns and not mapping.platform:
            _guess_wide_sort(table, guess)
    _guess_answers(cells.get("response", pl.Series(dtype=pl.String)), preset, guess)
    _guess_scales(cells, preset, guess)
    for name in table.columns:
        words = table.frame[name].unique().drop_nulls().sort()
        practice = words.filter(words.str.contains(_PRACTICE) & (words.str.len_chars() < 30))
        if 0 < len(practice) < len(words) < 20 and not guess.drop:
            guess.drop[name] = practice.to_list()
    named = {*guess.columns, *preset.defaults, *(guess.repeats[0] if guess.repeats else ())}
    for group in STANDARDS["responses"].needs:
        if named.isdisjoint(group):
            missing = ["stimulus_a", "stimulus_b"] if group[0] == "stimulus_a" else [group[0]]
            guess.open_points["[columns]"] += [f'{name} = "?"' for name in missing]
    return guess


def _guess_columns(table: Table, preset: Preset, guess: Guess, is_export: bool) -> None:
    # An export's own `stimulus`, `task` or `group` column is seldom the standard one.
    standard = [n for n in STANDARDS["responses"].columns if not is_export or n in ("trial", "condition")]
    own = LISTENER_ATTRIBUTE if is_export else ATTRIBUTES  # PsychoPy has a `trial.started`
    pairs = ("stimulus_a", "stimulus_b", "probe", "lineup", "voices")
    for name in (*standard, *pairs):
        if found := next((c for c in table.columns if fold(c.rpartition(": ")[2]) == fold(name)), None):
            guess.columns[name] = found
    if not {"probe", "lineup_size"} & set(guess.columns):
        guess.columns.pop("lineup", None)
    guess.columns |= {n: c for c in table.columns if (n := attribute_name(c)).startswith(own)}
    for name, pattern in _NAMES.items():
        free = (c for c in table.columns if c not in guess.columns.values())
        is_open = name not in guess.columns and name not in preset.defaults
        is_open &= not (is_export and name in ("response", "trial_number"))
        if is_open and (found := next((c for c in free if re.search(pattern, fold(c))), None)):
            guess.columns[name] = found
    sounds = [c for c in table.columns if table.frame[c].head(5000).str.contains(AUDIO_EXTENSION).all()]
    if len(sounds) > 1 and {*guess.columns, *preset.defaults}.isdisjoint(pairs):
        guess.columns |= dict(zip(pairs[:2], sounds, strict=False))
    if {*guess.columns, *preset.defaults}.isdisjoint(("response", "rating", "group")):
        decided = [c for c in table.columns if _holds_decisions(table.frame[c])]
        keys = sorted(
            (c for c in table.columns if c.endswith(".keys")), key=lambda c: -table.frame[c].count()
        )
        if decided or keys:
            guess.columns["response"] = (decided or keys)[0]


def _guess_wide_sort(table: Table, guess: Guess) -> None:
    """A row for each recording, and beside it a column of groups for each listener."""
    recordings = guess.columns.get("stimulus", table.columns[0])
    others = [name for name in table.columns if name not in (recordings, *guess.columns.values())]
    is_open = {"listener", "response", "rating", "group", "stimulus_b", "probe"}.isdisjoint(guess.columns)
    repeats = (table.frame[name].n_unique() < table.frame.height for name in others)
    if is_open and len(others) > 2 and table.frame[recordings].is_unique().all() and all(repeats):
        guess.settings["stack"] = ("*", "a sort, if each of the other columns is one listener's groups")
        guess.columns |= {"listener": "(column)", "stimulus": recordings, "group": "(cell)"}
        guess.columns.setdefault("trial", "(file)")


def _guess_screens(table: Table, preset: Preset, guess: Guess) -> dict[str, pl.Series]:
    """Where a trial spans several rows, tell its screens apart. Returns the cells of the answer columns."""
    sources = {n: s.columns[0] for n, s in preset.defaults.items() if s.columns} | guess.columns
    frame = table.frame
    answers = frame if preset.answered is None else frame.filter(preset.answered)
    wanted = ("response", "confidence", "rating", "rt_ms")
    cells = {name: answers[c] for name, c in sources.items() if name in wanted and c in frame.columns}
    if preset.answered is None or "response" not in cells:
        return cells
    tags = (*preset.screen[::-1], *preset.control[::-1], "screen", "task", "phase", "part")
    for screen in filter(None, map(table.find, tags)):
        names = frame[screen].drop_nulls().unique(maintain_order=True).to_list()
        asked = {"confidence": r"(?i)conf|sure", "response": r"(?i)decis|resp|answer|judg|choice"}
        found = {k: next((n for n in names if re.search(p, n)), None) for k, p in asked.items()}
        if not found["confidence"]:
            continue
        for name, shown in found.items():
            if shown:
                guess.columns[name] = {"column": sources["response"], "where": {screen: shown}}
                cells[name] = answers.filter(column(screen) == shown)[sources["response"]]
        if preset.button is not None and "stimulus" in frame.columns:
            if frame.filter(preset.button, column(screen) == found["confidence"]).height:
                guess.columns["confidence"]["add"] = 1
                cells["confidence"] = cells["confidence"].cast(pl.Float64, strict=False) + 1
            heard = frame.filter(pl.col("stimulus").str.contains(AUDIO_EXTENSION))[screen].drop_nulls()
            for name, shown in zip(
                ("stimulus_a", "stimulus_b"), heard.unique(maintain_order=True), strict=False
            ):
                guess.columns.setdefault(name, {"column": "stimulus", "where": {screen: shown}})
        break
    return cells


def _guess_questions(table: Table, guess: Guess) -> dict[str, pl.Series]:
    questions = [name for name in table.columns if _holds_decisions(table.frame[name])]
    guess.repeats = [{"trial": {"value": name}, "response": name} for name in questions]
    point = 'Each question needs a [[repeat]], with `response = "Q1"` and `stimulus_a = { value = "a.wav" }`.'
    guess.open_points["[columns]"].append(point)
    return {"response": pl.concat(table.frame[name].alias("") for name in questions)} if questions else {}


def _holds_decisions(cells: pl.Series) -> bool:
    words = [fold(word) for word in cells.drop_nulls().unique().head(_MOST_ANSWER_WORDS)]
    decisions = sum(bool(_SAME.search(word) or _DIFFERENT.search(word)) for word in words)
    return 0 < len(words) < _MOST_ANSWER_WORDS and decisions >= min(2, len(words))


def _guess_answers(cells: pl.Series, preset: Preset, guess: Guess) -> None:
    words = cells.drop_nulls().unique().sort().head(_MOST_ANSWER_WORDS).to_list()
    for meaning, pattern in (("same", _SAME), ("different", _DIFFERENT)):
        if found := [word for word in words if pattern.search(fold(word))]:
            guess.answers[meaning] = found
    known = {"None", "NA", *(word for found in guess.answers.values() for word in found)}
    if others := [word[:40] for word in words if word not in known]:
        shown = examples(others, _MOST_ANSWER_WORDS)
        lead = (
            "Buttons count from 0, so"
            if preset.buttons and others[0].isdigit()
            else "Unless they are positions,"
        )
        guess.open_points["[answers]"] += [
            f"{lead} say here or in [non_answers] what these mean: {shown}",
            *(f'{meaning} = "?"' for meaning in ("same", "different") if meaning not in guess.answers),
        ]


def _guess_scales(cells: dict[str, pl.Series], preset: Preset, guess: Guess) -> None:
    numbers = {
        name: values.cast(pl.String)
        .str.replace(",", ".")
        .cast(pl.Float64, strict=False)
        .drop_nulls()
        .drop_nans()
        .sort()
        for name, values in cells.items()
    }
    for name in ("confidence", "rating"):
        if name in numbers and numbers[name].n_unique() > 1:
            scale = f"{numbers[name][0]:g}:{numbers[name][-1]:g}"
            guess.settings[f"{name}_scale"] = (
                scale,
                "the values seen; give the ends that listeners were shown",
            )
    times = numbers.get("rt_ms")
    if times is not None and len(times) and not preset.defaults and times[len(times) // 2] < 60:
        guess.settings["time_unit"] = ("s", "the times are too short to be milliseconds")
