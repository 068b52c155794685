"""The names that a formula may use, and where the values of each are found."""

from dataclasses import dataclass

import polars as pl

from ...store import filters
from ...store.errors import UserError, examples, unknown
from ...store.quoting import literal
from ...store.snapshot import fields
from ...store.tasks import TASKS
from .scope import Scope, choose, value_of
from .systems import predictors

RESPONSE_TYPE = "response_type"
OUTCOMES = ("adjusted", "accuracy", "same_rate", "similarity", "rating", "confidence", "rt_ms", "listens")
_OF_PAIRS = ("score", "difference")
_PAIR_TASKS, _PROBE_TASKS, _TRIPLET_TASKS = (
    ", ".join(literal(task.name) for task in TASKS.values() if getattr(task, trait))
    for trait in ("judges_pairs", "has_probe", "forced_choice")
)


@dataclass(frozen=True)
class Source:
    """The SQL of a value of the decisions `d`, and the join that it needs."""

    value: str
    join: str = ""


def is_field(name: str) -> bool:
    """Whether it is found as `groupBy` finds it. Raises UserError for a name that is no variable at all."""
    head = name.partition(".")[0]
    if name in (*OUTCOMES, RESPONSE_TYPE) or head in _OF_PAIRS:
        return False
    if name in fields.FIELDS or (head != name and head in fields.WITH_ATTRIBUTES):
        return True
    others = [
        "score.SYSTEM",
        "difference.MEASUREMENT",
        *(f"{owner}.NAME" for owner in fields.WITH_ATTRIBUTES),
    ]
    raise unknown("variable", name, dict.fromkeys([*fields.FIELDS, *OUTCOMES, RESPONSE_TYPE, *others]))


def is_of_speaker(name: str) -> bool:
    return is_field(name) and fields.field(name).owner == "speaker"


def may_be_number(name: str) -> bool:
    """An attribute is stored as text, and is a number if its values are."""
    if not is_field(name):
        return name != RESPONSE_TYPE
    return name not in fields.FIELDS or fields.FIELDS[name].kind in ("int", "float")


def source(scope: Scope, name: str, alias: str) -> Source:
    """For a variable that is no field. Raises UserError for an unknown system or measurement."""
    head, _, rest = name.partition(".")
    if name == RESPONSE_TYPE:
        return Source("CASE d.is_target WHEN true THEN 'sensitivity' WHEN false THEN 'specificity' END")
    if name == "adjusted":
        return Source("rate(CAST(d.correct AS DOUBLE) - d.chance, 1 - d.chance)")
    if head not in _OF_PAIRS:
        return Source(value_of(name))
    values = _scores(scope, rest) if head == "score" else _differences(scope, rest)
    return Source(f"{alias}.value", f"LEFT JOIN ({values}) AS {alias} ON {alias}.id = d.comparison_id")


def _scores(scope: Scope, system: str) -> str:
    """A lineup has its best foil's score, which means the same whether or not the target is there."""
    systems = predictors(scope, system or None)
    if len(systems) != 1:
        raise UserError(f"Say whose score: {examples([f'score.{name}' for name in systems]) or 'add one'}.")
    return (
        "SELECT comparison_id AS id, max(likeness) AS value FROM derived.pair_score "
        f"WHERE study = {literal(scope.study)} AND system = {literal(systems[0])} "
        f"AND (task IN ({_PAIR_TASKS}) OR is_target IS NOT true) "
        "GROUP BY id HAVING count(likeness) = count(*)"
    )


def _differences(scope: Scope, name: str) -> str:
    """Between two recordings, or else their speakers.

    A lineup has that of the foil nearest to its probe, and a triplet that of its nearest two speakers.
    """
    compared = f"SELECT * FROM derived.comparison WHERE study = {literal(scope.study)}"
    pairs = (
        f"SELECT comparison_id, a_id, b_id FROM ({compared}) WHERE task IN ({_PAIR_TASKS}) UNION ALL "
        f"SELECT c.comparison_id, c.a_id, i.utterance_id FROM ({compared}) AS c "
        f"JOIN raw.trial_item AS i ON i.trial_id = c.trial_id WHERE c.task IN ({_PROBE_TASKS}) "
        "AND list_contains(c.target_positions, i.position) IS NOT true UNION ALL "
        f"SELECT c.comparison_id, x.utterance_id, y.utterance_id FROM ({compared}) AS c "
        "JOIN raw.trial_item AS x ON x.trial_id = c.trial_id "
        "JOIN raw.trial_item AS y ON y.trial_id = c.trial_id AND y.position > x.position "
        f"WHERE c.task IN ({_TRIPLET_TASKS}) "
        "AND c.target_position IS DISTINCT FROM 6 - x.position - y.position"
    )
    heard = f"SELECT * FROM raw.utterance WHERE id IN (SELECT unnest([a_id, b_id]) FROM ({pairs}))"
    measured = (
        f"SELECT u.id, m.name, m.method, m.value, true AS own FROM ({heard}) AS u "
        "JOIN raw.measurement AS m ON m.utterance_id = u.id UNION ALL "
        f"SELECT u.id, m.name, m.method, m.value, false FROM ({heard}) AS u "
        "JOIN raw.speaker_measurement AS m ON m.speaker_id = u.speaker_id"
    )
    known = scope.snapshot.cached_frame(f"SELECT DISTINCT name, method FROM ({measured}) ORDER BY ALL").rows()
    if not known:
        raise UserError(f"The recordings of {scope.study!r} have no measurements. Add some with `measure`.")
    named = {f"{each}.{method}": (each, method) for each, method in known}
    matches = [key for key, (each, _) in named.items() if name in (key, each)]
    if len(matches) > 1:
        raise UserError(f"Say by which method: {examples([f'difference.{key}' for key in matches])}.")
    measurement, method = named[matches[0] if matches else choose("measurement", name, dict(known))]
    values = (
        f"SELECT id, arg_max(value, own) AS value FROM ({measured}) "
        f"WHERE name = {literal(measurement)} AND method = {literal(method)} GROUP BY id"
    )
    return (
        f"WITH measured AS ({values}) "
        f"SELECT p.comparison_id AS id, min(abs(a.value - b.value)) AS value FROM ({pairs}) AS p "
        "LEFT JOIN measured AS a ON a.id = p.a_id LEFT JOIN measured AS b ON b.id = p.b_id "
        "GROUP BY p.comparison_id HAVING count(a.value - b.value) = count(*)"
    )


def as_covariate(values: pl.Series, name: str) -> pl.Series:
    """Numbers if the values are, and else the text. Raises UserError if only most of them are."""
    texts = values.drop_nulls().unique().sort()
    numbers = filters.as_numbers(texts) if len(texts) else texts
    if 2 * numbers.count() <= len(texts):
        return values
    if numbers.null_count():
        raise UserError(
            f"{name} holds numbers, but also {examples(texts.filter(numbers.is_null()).to_list())}. Keep the "
            f"numbers with a subset such as '{name}>={numbers.min():g}', or write factor({name}) for levels."
        )
    return values.replace_strict(texts, numbers, default=None, return_dtype=pl.Float64)
