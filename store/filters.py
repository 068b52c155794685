"""The filters that commands and the API share, such as `split=train` and `snr>18`.

A missing value passes no filter, unless the filter names `(missing)`. Names are compared exactly. Other
values are compared in any letter case, and as numbers where both sides are numbers. `predicate` is the one
evaluator: `passes` runs the same SQL over a series.
"""

import math
import re
from dataclasses import dataclass

import duckdb
import polars as pl

from .errors import UserError
from .quoting import literal

MISSING = "(missing)"

_CONDITION = re.compile(r"\s*([^<>=!]+?)\s*(<=|>=|!=|==?|<|>)\s*(\S.*?)\s*", re.DOTALL)

# The fields that hold names. The speakers `07` and `7` are two people, as are `ab` and `AB`.
_NAMES = re.compile(
    r"(corpus|speaker|utterance|stimulus)(_[ab])?|(trial_)?condition|trial(_key)?"
    r"|study|task|system|model|listener|sitting|item|target|probe|lineup|group"
)
# The field that holds ISO 8601 text, and what it may be compared with: a day, or a time on it.
TIME_FIELD = "answered_at"
_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?")
_SEXES = ({"f", "female"}, {"m", "male"})

# Numbers as people type them: a pattern, and the marks in it that only separate thousands.
# `1,200` fits neither, as it could be 1.2 or 1200.
_SPACE = " '\u00a0\u202f"
_SPELLINGS = (
    (rf"[+-]?[1-9]\d{{0,2}}(([{_SPACE}]\d{{3}})+(\.\d+)?|(,\d{{3}})+(\.\d+|,\d{{3}}))", f"[,{_SPACE}]"),
    (
        rf"[+-]?([1-9]\d{{0,2}}([.{_SPACE}]\d{{3}})+(,\d+|\.\d{{3}})|\d+,(\d\d?|\d{{4,}})|(0|\d{{4,}}),\d{{3}})",
        f"[.{_SPACE}]",
    ),
)
# Numbers from this size on are compared as text. They are ids, which a float would round to one another.
_LARGEST_EXACT = 1e15


@dataclass(frozen=True)
class Condition:
    """A test of one field. `=` and `!=` take several values; the others take one number.

    With `exact`, the values are compared as they stand, whatever the field.
    """

    field: str
    operator: str
    values: tuple[str, ...]
    exact: bool = False

    @property
    def is_numeric(self) -> bool:
        return self.operator not in ("=", "!=")

    def __str__(self) -> str:
        return f"{self.field}{self.operator}{'|'.join(self.values)}"


def parse(text: str) -> Condition:
    """Read `field=a|b`, `field!=a` or `field>3`. Raises UserError for anything else."""
    match = _CONDITION.fullmatch(text)
    if not match:
        raise UserError(f"Cannot read the filter {text!r}. Write it like split=train, sex=f|m or 'snr>18'.")
    field, operator, value = match.groups()
    if operator in ("=", "==", "!="):
        return Condition(field, operator.replace("==", "="), tuple(part.strip() for part in value.split("|")))
    if field != TIME_FIELD and _number(value) is None:
        raise UserError(f"The filter {text!r} needs a number after {operator}, such as 18 or 0.5.")
    return Condition(field, operator, (value,))


def predicate(expression: str, condition: Condition, kind: str = "text") -> str:
    """A filter as SQL. It is NULL where the value is missing or, for `<` and `>`, is no number.

    `kind` is that of the column, as in the views' headers. Raises UserError for words against numbers.
    """
    if condition.field == TIME_FIELD:
        return _of_time(expression, condition)
    numeric = kind in ("int", "id", "float")
    value = expression if numeric else number_sql(expression)
    if condition.is_numeric:
        return f"{value} {condition.operator} {_number(condition.values[0])!r}::DOUBLE"
    texts = [text for text in condition.values if condition.exact or text.lower() != MISSING]
    numbers = [f"{n!r}::DOUBLE" for n in map(_number, texts) if n is not None and abs(n) < _LARGEST_EXACT]
    tests = [f"{expression} IS NULL"] if len(texts) < len(condition.values) else []
    if texts and (condition.exact or kind in ("bool", "time") or _NAMES.fullmatch(condition.field)):
        tests.append(f"{expression} IN ({', '.join(map(literal, texts))})")
    elif texts and numeric:
        if len(numbers) < len(texts):
            raise UserError(f"The filter {str(condition)!r} needs numbers, such as 18 or 0.5.")
        tests.append(f"{value} IN ({', '.join(numbers)})")
    elif texts:
        if condition.field.rpartition(".")[2] == "sex":
            texts += [
                word for sex in _SEXES if sex & {text.lower() for text in texts} for word in sorted(sex)
            ]
        words = ", ".join(f"lower({literal(text)})" for text in texts)
        tests.append(f"lower(CAST({expression} AS VARCHAR)) IN ({words})")
        tests += [f"({value} IN ({', '.join(numbers)})) IS true"] if numbers else []
    return f"{'NOT ' if condition.operator == '!=' else ''}({' OR '.join(tests)})"


def _of_time(expression: str, condition: Condition) -> str:
    """Compare only as much of a time as the filter gives, so that `<=2024-05-01` takes in all of that day."""
    tests = []
    for text in condition.values:
        if text.lower() == MISSING and not condition.is_numeric:
            tests.append(f"{expression} IS NULL")
        elif condition.exact or _TIME.fullmatch(text):
            operator = condition.operator if condition.is_numeric else "="
            tests.append(f"left({expression}, {len(text)}) {operator} {literal(text.replace(' ', 'T'))}")
        else:
            raise UserError(
                f"The filter {str(condition)!r} needs a time like 2024-05-01 or 2024-05-01T14:30."
            )
    return f"{'NOT ' if condition.operator == '!=' else ''}({' OR '.join(tests)})"


def number_sql(expression: str) -> str:
    """The SQL of a value as a number, or NULL if it is none. It reads `0,5`, `1.200,25` and `1,200.25`."""
    text = f"CAST({expression} AS VARCHAR)"
    spelt = " ".join(
        f"WHEN regexp_full_match({text}, {literal(pattern)}) "
        f"THEN TRY_CAST(replace(regexp_replace({text}, {literal(marks)}, '', 'g'), ',', '.') AS DOUBLE)"
        for pattern, marks in _SPELLINGS
    )
    plain = f"TRY_CAST({expression} AS DOUBLE)"
    return f"CASE WHEN isfinite({plain}) THEN {plain} {spelt} END"


def passes(values: pl.Series, condition: Condition) -> pl.Series:
    """Whether each value passes. It is null, which `filter` drops, where `predicate` is NULL."""
    numeric = values.dtype.is_numeric()
    known = values.cast(pl.Float64).fill_nan(None) if numeric else values.cast(pl.String)
    return _evaluated(known, predicate("value", condition, "float" if numeric else "text"))


def as_numbers(values: pl.Series) -> pl.Series:
    """The values as numbers, with null for those that are none."""
    return _evaluated(values, number_sql("value"))


def _evaluated(values: pl.Series, sql: str) -> pl.Series:
    with duckdb.connect() as connection:
        table = connection.from_arrow(values.to_frame("value").to_arrow())
        return table.project(f"{sql} AS answer").pl().to_series().alias(values.name)


def _number(text: str) -> float | None:
    """A filter's own value, read as `number_sql` reads a field's."""
    for pattern, marks in _SPELLINGS:
        if re.fullmatch(pattern, text):
            return float(re.sub(marks, "", text).replace(",", "."))
    try:
        return float(text) if math.isfinite(float(text)) else None
    except ValueError:
        return None
