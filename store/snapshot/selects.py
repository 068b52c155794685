"""A view's SELECT, over all the decisions or over a subset of them, grouped further if asked.

Publishing wraps this text in a view, and the API runs the same text, so a statistic is written once.
"""

from collections.abc import Sequence

from ..errors import UserError
from ..filters import Condition, predicate
from ..quoting import literal, quote
from .catalog import SQL_TYPES, View

# What decisions can be filtered and grouped by, besides the attributes of listeners, speakers and trials.
FIELDS = ("study", "task", "condition", "item", "trial", "truth", "sitting", "listener", "corpus", "speaker")
SPEAKER_COLUMNS = ("sex", "age", "age_band", "variety")
NUMBERS = ("speaker.age",)

# Two corpora of one study may use the same key for different people.
_DISTINCT_SPEAKER = (
    "CASE WHEN count(DISTINCT s.corpus) OVER (PARTITION BY o.study, s.speaker) > 1 "
    "THEN s.corpus || '/' || s.speaker ELSE s.speaker END"
)


def decisions(
    conditions: Sequence[Condition] = (), group_by: Sequence[str] = (), *, by_speaker: bool = False
) -> str:
    """The decisions that pass, with a column `group_N` for each grouping field.

    `by_speaker` adds `corpus` and `speaker`, and a row for each speaker whose decision it is. Otherwise a
    decision counts once in each group that one of its speakers is in. Raises UserError for unknown fields.
    """
    tests: dict[bool, list[str]] = {True: [], False: []}  # by whether they concern a speaker
    columns: dict[bool, list[str]] = {True: ["s.corpus", "s.speaker"] if by_speaker else [], False: []}
    for condition in conditions:
        test = predicate(
            _expression(condition.field), condition, "float" if condition.field in NUMBERS else "text"
        )
        tests[_of_speaker(condition.field)].append(test)
    for index, field in enumerate(group_by):
        value = _DISTINCT_SPEAKER if field == "speaker" else _expression(field)
        columns[_of_speaker(field)].append(f"{value} AS group_{index}")

    joins, owners = [], []
    if tests[True] or columns[True]:
        chosen = ", ".join(["o.comparison_id", *columns[True]])
        joins.append(
            f"JOIN (SELECT {'' if by_speaker else 'DISTINCT '}{chosen} "
            "FROM derived.owner AS o JOIN speakers AS s ON s.speaker_id = o.speaker_id "
            f"WHERE {' AND '.join(tests[True]) or 'true'}) AS o ON o.comparison_id = d.comparison_id"
        )
        owners = ["o.* EXCLUDE (comparison_id)"] if columns[True] else []
    return (
        f"SELECT {', '.join(['d.*', *columns[False], *owners])} FROM main.decisions AS d {' '.join(joins)} "
        f"WHERE {' AND '.join(tests[False]) or 'true'}"
    )


def select(view: View, conditions: Sequence[Condition] = (), group_by: Sequence[str] = ()) -> str:
    """The view's rows, with its declared columns and types, and a column named for each grouping field."""
    if not view.public:
        return view.sql
    groups = [f"group_{index}" for index in range(len(group_by))]
    columns = [
        f"CAST({quote(c.name)} AS {SQL_TYPES[c.kind]}) AS {quote(c.name)}" for c in view.columns.values()
    ]
    columns[len(view.keys) : len(view.keys)] = [
        f"CAST({group} AS VARCHAR) AS {quote(field)}" for group, field in zip(groups, group_by, strict=True)
    ]
    body = view.sql.replace("$keys", ", ".join([*view.by, *groups]))
    rows = f"SELECT {', '.join(columns)} FROM (\n{body}\n)"
    if not view.by:
        return rows
    source = decisions(conditions, group_by, by_speaker="speaker" in view.by)
    return f"WITH decisions AS NOT MATERIALIZED ({source})\n{rows}"


def stored_values(field: str) -> str:
    """The SQL of a field's values anywhere in the store, as a column `value`."""
    entity, _, name = field.partition(".")
    if field in ("listener", "speaker"):
        return f"SELECT key AS value FROM raw.{field}"
    if field == "sitting":
        return "SELECT sitting AS value FROM raw.response"
    if entity == "speaker" and name in SPEAKER_COLUMNS:
        return f"SELECT {name} AS value FROM raw.speaker"
    if name:
        return f"SELECT value FROM raw.{entity}_attribute WHERE name = {literal(name)}"
    return f"SELECT {quote(field)} AS value FROM derived.comparison"


def _of_speaker(field: str) -> bool:
    return field in ("corpus", "speaker") or field.startswith("speaker.")


def _expression(field: str) -> str:
    entity, _, name = field.partition(".")
    if field in FIELDS:
        return f"s.{field}" if _of_speaker(field) else f"d.{field}"
    if entity == "speaker" and name in SPEAKER_COLUMNS:
        return f"s.{name}"
    if entity in ("speaker", "listener", "trial") and name:
        owner = "s" if entity == "speaker" else "d"
        return (
            f"(SELECT a.value FROM raw.{entity}_attribute AS a "
            f"WHERE a.{entity}_id = {owner}.{entity}_id AND a.name = {literal(name)})"
        )
    raise UserError(
        f"Responses cannot be filtered or grouped by {field!r}. Use {', '.join(FIELDS)}, or an attribute "
        "such as listener.group, speaker.sex or trial.block."
    )
