"""Trial and score lists without a header, as Kaldi, VoxCeleb, VoxSRC and ASVspoof write them."""

import polars as pl

from ...store.errors import UserError
from .headers import fold
from .numbers import NUMBER, refuse
from .table import Table
from .words import TRUTHS

_SAMPLE = 2000

# "p" is one of the pair, "t" the truth, "s" the score, and "a" ASVspoof's attack or the word `bonafide`.
_TRIAL_LAYOUTS = ("ppt", "tpp", "pp", "ppat")
_SCORE_LAYOUTS = ("pps", "spp", "ppst", "ppts", "tpps", "sppt", "stpp", "tspp", "ppats")


def name_list_columns(table: Table, with_scores: bool) -> dict[str, str]:
    """Say which column of a list is which, from what the columns hold.

    Raises UserError if no usual layout fits, or more than one, or a line lacks a field.
    """
    sample = table.frame.gather_every(max(1, table.frame.height // _SAMPLE))
    width = sum(sample[name].count() > sample.height / 2 for name in table.columns)
    held = sample.select(table.columns[:width]).drop_nulls().get_columns()
    merits = {}
    for layout in _SCORE_LAYOUTS if with_scores else _TRIAL_LAYOUTS:
        if len(layout) == width and (layout != "pp" or table.separator in (" ", "\t")):
            fits = [_fit(cells, role) for cells, role in zip(held, layout, strict=False)]
            merits[layout] = sum(fits) if all(fits) else 0
    best = [layout for layout, merit in merits.items() if merit == max(merits.values()) > 0]
    if len(best) != 1:
        header, usual = (
            ("stimulus_a, stimulus_b, score", "`enrol test score` or `score a b`")
            if with_scores
            else ("stimulus_a, stimulus_b, truth", "`enrol test target` or `1 a b`")
        )
        problem = "its columns could be in more than one order" if best else f"it is not a list of {usual}"
        raise UserError(
            f"{table.file} has no standard column names, and {problem}. Add a header such as `{header}`, "
            f"or write a mapping: `earwitness inspect {table.file}` prints one to start from."
        )
    frame = table.frame.with_columns(_file=pl.lit(table.file))
    for position, name in enumerate(table.columns):
        if (wrong := frame[name].is_null() if position < width else frame[name].is_not_null()).any():
            refuse(frame, wrong, name, f"does not fit: the other lines have {width} fields.")
    pair = iter(("stimulus_a", "stimulus_b"))
    return {
        {"t": "truth", "s": "score", "a": "condition"}.get(role) or next(pair): name
        for role, name in zip(best[0], table.columns, strict=False)
        if role != "a" or not with_scores
    }


def _fit(cells: pl.Series, role: str) -> int:
    """0 if the cells cannot play this role, 1 if they can, 2 if little else could."""
    if role == "p":
        return 1
    if role == "a":
        return 2 if cells.str.contains(r"^(bonafide|A+\d\d)$").all() else 0
    if role == "t":
        words = [fold(cell) for cell in cells]
        if sum(word in TRUTHS for word in words) <= 0.9 * len(words):
            return 0
        return 1 if {"0", "1"}.issuperset(words) else 2
    if cells.str.contains(NUMBER).sum() <= 0.9 * len(cells):
        return 0
    return 2 if cells.str.contains(r"[-.,]").any() else 1
