"""What is modelled: a formula as it was typed, or factors whose formula follows from the design."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import polars as pl

from ...store.errors import UserError
from .model_variables import OUTCOMES, is_of_speaker, may_be_number
from .scope import choose

if TYPE_CHECKING:
    from ...analysis.mixed.formula import Formula
    from ...analysis.mixed.variation import Variation

UNITS = ("listener", "trial", "item", "speaker", "target")
CELLS = {"listener_cell": "listener", "item_cell": "item"}
_ANSWERS = ("accuracy", "same_rate")
FAMILIES = {
    "gaussian": OUTCOMES,
    "logit": _ANSWERS,
    "probit": _ANSWERS,
    "ordinal": ("rating", "confidence", "similarity", "listens"),
}
"""The outcomes of each."""

_MOST_FACTORS = 5
_MOST_CORRELATED = 4
# With two answers for each level, the approximation can put its variance at many times the truth.
_FEWEST_FOR_LAPLACE = 2.5
# A fit's time grows with the cube of its effects, and with their number times that of the responses.
_MOST_EFFECTS = {"gaussian": 2_500, "logit": 1_500}
_MOST_WORK = {"gaussian": 300_000_000, "logit": 100_000_000}


@contextmanager
def formula_errors() -> Iterator[None]:
    """A fault in a formula is the user's to mend."""
    from ...analysis.mixed.formula import BadFormula

    try:
        yield
    except BadFormula as error:
        raise UserError(str(error)) from None


def _parse(text: str) -> "Formula":
    from ...analysis.mixed.formula import parse

    with formula_errors():
        return parse(text)


@dataclass(frozen=True)
class Model:
    """Raises UserError for a formula that cannot be read, or an outcome that does not suit the family."""

    text: str
    family: str
    factorial: bool = False
    """Whether every predictor is a factor, with its levels as they are stored."""
    by_design: bool = False
    """Whether the random terms are left to `formula_for`."""
    obrien_sorts: bool = False
    chi_square: bool = False
    """Whether tests always take their p from χ²."""

    def __post_init__(self) -> None:
        outcome, known = self.formula.outcome, FAMILIES[choose("family", self.family, FAMILIES)]
        choose(f"outcome for the {self.family} family called", outcome.name, known)
        if outcome.functions and self.family != "gaussian":
            raise UserError(f"The {self.family} family takes its outcome as it is: write {outcome.name}.")
        if self.obrien_sorts and outcome.name not in ("accuracy", "adjusted"):
            raise UserError("O'Brien's sort score applies to the outcomes `accuracy` and `adjusted` only.")

    @property
    def formula(self) -> "Formula":
        return _parse(self.text)

    @property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys(variable.name for variable in self.formula.predictors))

    @property
    def units(self) -> list[str]:
        """The names that may stand after a bar."""
        named = [variable.name for part in self.formula.random for variable in part.unit]
        return list(UNITS if self.by_design else dict.fromkeys(named))

    @property
    def numbers(self) -> list[str]:
        """The predictors that are covariates if they hold numbers."""
        plain = (v.name for v in self.formula.predictors if v.functions[:1] not in [("factor",), ("effect",)])
        return [] if self.factorial else list(dict.fromkeys(plain))

    def _variations(self, rows: pl.DataFrame, groups: pl.DataFrame) -> list["Variation"]:
        from ...analysis.mixed.variation import variations

        # Speakers who are compared as fixed levels are not a sample of speakers as well.
        voices = () if "speaker" in self.predictors else ("speaker", "target")
        # In a sort, the pairs of two foils are no target's. An effect that only the other pairs have would
        # take up their mean, and leave the coefficients to be extrapolated.
        heard, owners = (groups[name].list.len() for name in ("speaker", "target"))
        if (heard.is_between(1, 2) & (owners == 0)).any():
            voices = voices[:1]
        own = [name for name in self.predictors if is_of_speaker(name)]
        units = groups.select("listener", "trial", "item", *voices)
        covariates = [name for name in self.numbers if rows[name].dtype.is_numeric()]
        return variations(rows, units, self.predictors, covariates, dict.fromkeys(voices, own))

    def formula_for(self, rows: pl.DataFrame, groups: pl.DataFrame) -> tuple[str, list[str]]:
        """The formula, with the random terms that these rows call for if they were left open.

        Then the ways in which those fall short, so that the standard errors must be cluster-robust.
        """
        from ...analysis.mixed.confounding import is_confounded_with_foils

        if not self.by_design:
            return self.text, []
        interactions = any(len(term) > 1 for term in self.formula.fixed)
        terms: dict[str, int] = {}
        lacks = []
        for each in self._variations(rows, groups):
            if self.family == "logit" and each.responses < _FEWEST_FOR_LAPLACE:
                lacks.append(f"Each {each.unit} has too few responses for Laplace's approximation.")
            else:
                terms |= _random_terms(replace(each, crossed=each.crossed and interactions))
        if left_out := _too_many(
            terms, min(_MOST_EFFECTS[self.family], _MOST_WORK[self.family] // rows.height)
        ):
            lacks.append(f"The study is too large to fit {' + '.join(left_out)} in good time.")
        for name in () if "speaker" in self.predictors else self.predictors:
            if is_confounded_with_foils(rows[name], groups["speaker"]):
                lacks.append(f"The targets of each {name} have much the same foils.")
            elif is_of_speaker(name) and (groups["speaker"].list.len() > 2).any():
                # Their two variances are hard to tell apart, and one that is fitted as 0 counts as known.
                lacks.append(f"Targets and their foils both go with {name}.")
        return " + ".join([self.text, *(term for term in terms if term not in left_out)]), lacks

    def omissions(self, rows: pl.DataFrame, groups: pl.DataFrame) -> list[str]:
        """The ways in which these rows vary that a typed formula does not allow for."""
        omitted = []
        for each in [] if self.factorial else self._variations(rows, groups):
            parts = [part for part in self.formula.random if each.unit in (v.name for v in part.unit)]
            named = {
                variable.name for part in parts for term in (*part.terms, part.unit) for variable in term
            }
            if slopes := [name for name in each.slopes if name not in named]:
                omitted.append(f"{each.unit} (slopes of {', '.join(slopes)})")
            elif not parts:
                omitted.append(each.unit)
        return omitted


def _written(factor: str) -> str:
    """As `regression` would read it, so that a reported formula can be edited and fitted there."""
    from ...analysis.mixed.formula import Variable

    return str(Variable(factor, ("factor",) if may_be_number(factor) else ()))


def _random_terms(variation: "Variation") -> dict[str, int]:
    """Correlated slopes where they are few. Otherwise a variance for each factor, and one for their cells.

    Each term comes with the most effects that it can have.
    """
    unit, slopes, levels = variation.unit, list(map(_written, variation.slopes)), variation.levels
    if slopes and variation.effects <= _MOST_CORRELATED:
        terms = (" * " if variation.crossed else " + ").join(slopes)
        return {f"(1 + {terms} | {unit})": levels * variation.effects}
    # After a bar, `speaker` is every voice that is heard, and `target` is the one that the factor names.
    names = ["target" if slope == "speaker" else slope for slope in slopes]
    cells = dict(zip(names, variation.slopes.values(), strict=True))
    if variation.crossed and len(cells) > 1:
        cells[":".join(names)] = variation.effects
    return {f"(1 | {unit})": levels} | {f"(1 | {unit}:{cell})": levels * size for cell, size in cells.items()}


def _too_many(terms: Mapping[str, int], most: int) -> list[str]:
    """The largest terms, without which the others have at most so many effects.

    The largest term of listeners, trials or items is nearly free to fit, and so does not count.
    """
    ordered = sorted(terms, key=terms.__getitem__, reverse=True)
    free = next(
        (term for term in ordered if re.search(r"\| (listener|trial|item)\b(?!.*:target)", term)), None
    )
    counted = [term for term in ordered if term != free]
    return [term for index, term in enumerate(counted) if sum(map(terms.__getitem__, counted[index:])) > most]


def factorial(
    outcome: str,
    family: str,
    factors: Sequence[str],
    random: Sequence[str] | None,
    interactions: bool = True,
    **options: bool,
) -> Model:
    """The model of these factors, with these random intercepts or else what the design calls for."""
    factors = list(dict.fromkeys(factors))
    if len(factors) > _MOST_FACTORS:
        raise UserError(f"A model takes at most {_MOST_FACTORS} factors.")
    if random is not None and not random:
        raise UserError("A mixed model needs at least one random intercept. For none, use `regression`.")
    named = [choose("random intercept called", name, [*UNITS, *CELLS]) for name in random or ()]
    fixed = (" * " if interactions else " + ").join(map(_written, factors)) or "1"
    intercepts = "".join(f" + (1 | {name})" for name in [*UNITS, *CELLS] if name in named)
    return Model(f"{outcome} ~ {fixed}{intercepts}", family, True, random is None, **options)
