"""A view's SELECT, over all the decisions or over a subset of them, grouped further if asked.

Publishing wraps this text in a view, and the API runs the same text, so a statistic is written once.
"""

from collections.abc import Sequence

from ..filters import Condition, predicate
from ..quoting import quote
from .catalog import SQL_TYPES, View
from .fields import field

# Two corpora of one study may use the same key for different people.
_DISTINCT_SPEAKER = (
    "CASE WHEN count(DISTINCT s.corpus) OVER (PARTITION BY o.study, s.speaker) > 1 "
    "THEN s.corpus || '/' || s.speaker ELSE s.speaker END"
)


class _Selection:
    """The clauses of a SELECT from the table `alias`, as fields are added to it."""

    def __init__(self, alias: str, *columns: str) -> None:
        self.alias, self.columns = alias, list(columns)
        self.joins: list[str] = []
        self.tests: list[str] = []

    def value(self, name: str) -> str:
        found = field(name)
        if not found.table:
            return f"{self.alias}.{found.column}"
        table, key = f"field_{len(self.joins)}", f"{found.owner}_id"
        self.joins.append(f"LEFT JOIN ({found.table}) AS {table} ON {table}.{key} = {self.alias}.{key}")
        return f"{table}.{found.column}"

    def sql(self, source: str) -> str:
        tests = " AND ".join(self.tests) or "true"
        return f"{', '.join(self.columns)} FROM {source} {' '.join(self.joins)} WHERE {tests}"


def decisions(
    conditions: Sequence[Condition] = (),
    group_by: Sequence[str] = (),
    *,
    by_speaker: bool = False,
    source: str = "main.decisions",
) -> str:
    """The rows of `source` that pass, with a column `group_N` for each grouping field.

    `by_speaker` adds `corpus` and `speaker`, and a row for each speaker whose decision it is. Otherwise a
    decision counts once in each group that one of its speakers is in. Raises UserError for unknown fields.
    """
    own = _Selection("d", "d.*")
    owners = _Selection("s", "o.comparison_id", *(["s.corpus", "s.speaker"] if by_speaker else []))

    def side(name: str) -> _Selection:
        return owners if field(name).owner == "speaker" else own

    for condition in conditions:
        name = condition.field
        side(name).tests.append(predicate(side(name).value(name), condition, field(name).kind))
    for index, name in enumerate(group_by):
        value = _DISTINCT_SPEAKER if name == "speaker" else side(name).value(name)
        side(name).columns.append(f"{value} AS group_{index}")

    if owners.tests or owners.columns[1:]:
        chosen = owners.sql("derived.owner AS o JOIN speakers AS s ON s.speaker_id = o.speaker_id")
        chosen = chosen if by_speaker else f"DISTINCT {chosen}"
        own.joins.append(f"JOIN (SELECT {chosen}) AS o ON o.comparison_id = d.comparison_id")
        own.columns += ["o.* EXCLUDE (comparison_id)"] if owners.columns[1:] else []
    return f"SELECT {own.sql(f'{source} AS d')}"


def select(
    view: View,
    conditions: Sequence[Condition] = (),
    group_by: Sequence[str] = (),
    wanted: Sequence[Condition] = (),
) -> str:
    """The view's rows, with its declared columns and types, and a column named for each grouping field.

    `wanted` tests its keys, and says which rows the caller will keep. Others need not be computed.
    """
    if not view.public:
        return view.sql
    groups = [f"group_{index}" for index in range(len(group_by))]
    columns = [
        f"CAST({quote(c.name)} AS {SQL_TYPES[c.kind]}) AS {quote(c.name)}" for c in view.columns.values()
    ]
    columns[len(view.keys) : len(view.keys)] = [
        f"CAST({group} AS VARCHAR) AS {quote(name)}"
        for group, name in zip(groups, group_by, strict=True)
        if name not in view.columns
    ]
    keys = [*view.by, *groups]
    tests = (predicate(each.field, each) for each in wanted if each.field not in view.by)
    body = view.sql.replace("$keys", "group_id" if view.numbered else ", ".join(keys))
    body = body.replace("$wanted", " AND ".join(tests) or "true")
    rows = f"SELECT {', '.join(columns)} FROM (\n{body}\n)"
    if not view.by:
        return rows
    table = "derived.decision" if view.with_catch else "main.decisions"
    conditions = [*conditions, *(each for each in wanted if each.field in view.by)]
    source = decisions(conditions, group_by, by_speaker="speaker" in view.by, source=table)
    if view.numbered:
        return f"WITH {_numbered(source, keys)}\n{rows} JOIN key_groups USING (group_id)"
    return f"WITH decisions AS NOT MATERIALIZED ({source})\n{rows}"


def _numbered(source: str, keys: Sequence[str]) -> str:
    """`key_groups`, and `decisions` with their `group_id`. DuckDB sorts and joins on that thrice as fast."""
    same = " AND ".join(f"d.{key} IS NOT DISTINCT FROM g.{key}" for key in keys)
    return (
        f"chosen AS NOT MATERIALIZED ({source}),\n"
        "key_groups AS MATERIALIZED ("
        f"SELECT *, row_number() OVER () AS group_id FROM (SELECT DISTINCT {', '.join(keys)} FROM chosen)),\n"
        "decisions AS NOT MATERIALIZED ("
        f"SELECT d.*, group_id FROM chosen AS d JOIN key_groups AS g ON {same})"
    )
