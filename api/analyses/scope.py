"""What every analysis shares: choosing the responses, splitting them into groups, and tabling the answers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import polars as pl

from ...analysis.undefined import Undefined
from ...store.errors import UserError, unknown
from ...store.quoting import literal
from ...store.tasks import TASKS
from .. import deadline, questions
from ..declared import RowType
from ..questions import Texts
from ..snapshot import Snapshot

MOST_PARTS = 10_000

# A parameter's annotation also describes its GraphQL argument.
Study = Annotated[str, "The study's name."]
Task = Annotated[str | None, f"Only this task, one of {', '.join(f'`{name}`' for name in TASKS)}."]
System = Annotated[str | None, "Only this system. Default: each that has scored the study."]
Subset = Annotated[Texts, questions.OPTIONS["subset"]]
GroupBy = Annotated[Texts, questions.OPTIONS["group_by"]]

MEASURES = {"accuracy": "correct", "same_rate": "said_same"} | {
    name: name for name in ("similarity", "rating", "confidence", "rt_ms", "listens")
}
MEASURE_NAMES = ", ".join(f"`{name}`" for name in MEASURES)
_NEEDS = {
    "confidence": "a confidence",
    "correct": "a decision that is known to be right or wrong",
    "truth": "a known truth",
    "same": "a decision",
    "group": "a value to compare by",
} | dict.fromkeys(("score", "first", "second"), "a score")
_DTYPES = {"text": pl.String, "int": pl.Int64, "float": pl.Float64, "bool": pl.Boolean}


def choose(kind: str, name: str, known: Iterable[str]) -> str:
    """The name. Raises UserError if it is not a known one."""
    if name not in known:
        raise unknown(kind, name, known)
    return name


def value_of(measure: str) -> str:
    """A measure of the decisions `d`, as SQL. Raises UserError for an unknown one."""
    return f"CAST(d.{MEASURES[choose('measure', measure, MEASURES)]} AS DOUBLE)"


def interval(name: str, about: str) -> dict[str, str]:
    """The descriptions of a value's column and of its interval's."""
    return {
        name: f"float: {about}",
        f"{name}_low": "float: The lower end of its 95% interval.",
        f"{name}_high": "float: The upper end.",
    }


def spread(name: str, estimate: Any) -> dict[str, float | None]:
    """An `Estimate`, or None, as the columns of `interval`."""
    ends = (estimate.value, estimate.low, estimate.high) if estimate else (None, None, None)
    return dict(zip(interval(name, ""), ends, strict=True))


class Table(RowType):
    """The rows that an analysis gives, described as a view's are. All tables share the columns added here."""

    def __init__(self, name: str, about: str, **columns: str) -> None:
        described = {
            "study": "text!: The study's name.",
            "task": "text: The task. Null where the answer spans tasks.",
            **columns,
            "responses": "int!: The responses used. In a sort, pairs, unless it is scored whole.",
            "excluded_responses": "int!: Responses of excluded listeners. They are in no other column.",
            "reason": "text: Why values are null.",
        }
        super().__init__(name, about, **described)

    def frame(self, records: Iterable[Mapping[str, Any]], groups: Sequence[str]) -> pl.DataFrame:
        """The records as a frame, with a column for each grouping field, and nulls for what they lack."""
        own = {column.name: _DTYPES[column.kind] for column in self.columns}
        schema = dict.fromkeys(["study", "task", *groups], pl.String) | own
        rows = [[record.get(name) for name in schema] for record in records]
        return pl.DataFrame(rows, schema, orient="row").fill_nan(None)


@dataclass(frozen=True)
class Part:
    """The usable responses of one group. `labels` says which, and how many were used and excluded."""

    labels: Mapping[str, Any]
    rows: pl.DataFrame


def _what_is_missing(rows: pl.DataFrame, measure: str | None) -> str:
    if rows.is_empty():
        return "No response is left after the subset and exclusions, or none has a speaker to group by."
    words = _NEEDS | ({"value": f"a value of {measure}"} if measure else {})
    missing = dict.fromkeys(words[name] for name in words if name in rows.columns and not rows[name].count())
    return f"No response has {' or '.join(missing) or 'all that this analysis needs'}."


class Scope:
    """The responses that a question is about. Raises UserError for unknown names."""

    def __init__(
        self, snapshot: Snapshot, study: str, task: str | None, subset: Texts, group_by: Texts
    ) -> None:
        if not isinstance(study, str) or not isinstance(task, str | None):
            raise UserError(
                "An analysis takes one study, and one task or all. Call it for each that you want."
            )
        self.snapshot, self.study, self.task, self.subset = snapshot, study, task, subset
        self.asked_groups = questions.listed(group_by)
        self.groups = [name for name in dict.fromkeys(self.asked_groups) if name not in ("study", "task")]
        self._source = self.decisions()

    def decisions(self, fields: Sequence[str] = (), *, by_speaker: bool = False) -> str:
        """Their SQL, with `group_N` for the grouping fields and then for these.

        `by_speaker` gives a row, with `corpus` and `speaker`, for each speaker whose decision it is.
        """
        return questions.decisions(
            self.snapshot,
            study=self.study,
            task=self.task,
            subset=self.subset,
            group_by=[*self.groups, *fields],
            by_speaker=by_speaker,
        )

    def systems(self, system: str | None, *, required: bool = True) -> list[str]:
        """The named system, or all. Raises UserError if it, or with `required` any, lacks scores here."""
        scored = f"SELECT system FROM derived.detection WHERE study = {literal(self.study)} ORDER BY system"
        known = self.snapshot.cached_frame(scored)["system"].to_list()
        if not known and (required or system is not None):
            raise UserError(f"Study {self.study!r} has no scores. Add some with `score` or `ingest scores`.")
        if system is None:
            return known
        return [choose(f"system with scores for {self.study!r} called", system, known)]

    def read(
        self, columns: str, join: str = "", fields: Sequence[str] = (), *, by_speaker: bool = False
    ) -> pl.DataFrame:
        """Columns of the decisions `d`, with their `listener`, `item` and the fields as `field_N`."""
        count = len(self.groups)
        chosen = [
            "d.task, d.excluded, d.listener_id AS listener, d.item_id AS item",
            *(f"CAST(d.group_{index} AS VARCHAR) AS group_{index}" for index in range(count)),
            *(f"CAST(d.group_{count + index} AS VARCHAR) AS field_{index}" for index in range(len(fields))),
            columns,
        ]
        source = self.decisions(fields, by_speaker=by_speaker)
        return self.snapshot.frame(f"SELECT {', '.join(chosen)} FROM ({source}) AS d {join}")

    def clustered(
        self, columns: str, join: str = "", fields: Sequence[str] = (), *, whole_sorts: bool = False
    ) -> pl.DataFrame:
        """`read`, with the `speakers` that `Clusters` takes: a pair's in a sort, unless `whole_sorts`."""
        whole = "d.comparison_id <> d.trial_id" if whole_sorts else "false"
        # A study's only sort has its pairs as items, and so none as a whole.
        item = f"if({whole} AND d.item_id = d.point_id, d.trial_id, d.item_id)"
        rows = self.read(
            f"{columns}, {item} AS own_item, coalesce(heard.speakers, []) AS speakers",
            f"{join} LEFT JOIN derived.point_speakers AS heard "
            f"ON heard.point_id = if({whole}, d.trial_id, d.point_id)",
            fields,
        )
        return rows.with_columns(item="own_item").drop("own_item")

    def split(self, rows: pl.DataFrame, *, by_task: bool = True, **labels: Any) -> list[Part]:
        """What `read` gave, in groups, without the rows that lack a value. Raises UserError for too many."""
        keys = {f"group_{index}": name for index, name in enumerate(self.groups)}
        if by_task or "task" in self.asked_groups:
            keys = {"task": "task", **keys}
        groups: dict[tuple[Any, ...], pl.DataFrame]
        if rows.is_empty():
            groups = {(None,) * len(keys): rows}
        elif keys and rows.n_unique(list(keys)) > MOST_PARTS:
            raise UserError(
                f"An analysis takes at most {MOST_PARTS:,} groups. Group by less, or use a subset."
            )
        else:
            groups = rows.partition_by(list(keys), as_dict=True) if keys else {(): rows}
        parts = []
        for key in sorted(groups, key=lambda key: [(value is None, value) for value in key]):
            kept = groups[key].remove("excluded").drop(list(keys))
            usable = kept.drop_nulls()
            counts = {"responses": usable.height, "excluded_responses": groups[key]["excluded"].sum()}
            named = dict(zip(keys.values(), key, strict=True))
            if usable.is_empty():
                named["reason"] = _what_is_missing(kept, labels.get("measure"))
            parts.append(Part({"study": self.study, "task": self.task, **named, **labels, **counts}, usable))
        return parts

    def measured(
        self, measures: Sequence[str], columns: str, join: str = "", **labels: Any
    ) -> Iterable[Part]:
        """`clustered` and `split`, with the first of the measures that each task has as `value`."""
        values = (f"{value_of(name)} AS {name}" for name in measures)
        rows = self.clustered(", ".join([columns, *values]), join)
        for of_task in rows.sort("task").partition_by("task") or [rows]:
            measure = next((name for name in measures if of_task[name].count()), measures[-1])
            yield from self.split(
                of_task.with_columns(value=measure).drop(measures), measure=measure, **labels
            )

    def cached(self, key: tuple[Any, ...], compute: Callable[[], Any]) -> Any:
        """The result of `compute`, remembered for these responses until the next generation."""
        answer = self.snapshot.cached((self._source, *self.asked_groups, repr(key)), compute)
        return answer.clone() if isinstance(answer, pl.DataFrame) else answer

    def tabulate(
        self,
        table: Table,
        options: tuple[Any, ...],
        parts: Callable[[], Iterable[Part]],
        compute: Callable[[Part], Mapping[str, Any] | pl.DataFrame],
    ) -> pl.DataFrame:
        """Each part's row or rows. Where a statistic is undefined, its part gets one row with the reason."""

        def records() -> Iterable[Mapping[str, Any]]:
            for part in parts():
                deadline.check()
                try:
                    if not part.labels["responses"]:
                        raise Undefined(part.labels["reason"])
                    answer = compute(part)
                except Undefined as reason:
                    answer = {"reason": str(reason)}
                for record in answer.to_dicts() if isinstance(answer, pl.DataFrame) else [answer]:
                    yield {**part.labels, **record}

        return self.cached((table.name, *options), lambda: table.frame(records(), self.groups))

    def or_reason(self, table: Table, records: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
        """The records that came from a view or, if it had none, a row for each part that says so."""
        if records:
            return table.frame(records, self.groups)
        return self.tabulate(table, (), lambda: self.split(self.read("NULL AS value")), lambda _: {})
