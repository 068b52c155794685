"""Asking a view: filtering, sorting and recomputing it for a subset, for Python and GraphQL alike."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from ..store import filters
from ..store.errors import UserError, unknown
from ..store.filters import Condition, predicate
from ..store.quoting import literal, quote
from ..store.snapshot import catalog, fields, selects
from ..store.snapshot.catalog import View
from .snapshot import Snapshot
from .spelling import NAMED, require_attribute, require_in_column, require_values

Texts = str | Sequence[str] | None

MOST_FILTERS = 32
MOST_GROUPS = 8

# How Python's methods and GraphQL's fields describe the arguments that views share.
OPTIONS = {
    "subset": "Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.",
    "group_by": "Answer for each value of these fields, such as `condition` or `listener.group`.",
    "where": "Keep the rows that pass, as in `responses>=20` or `sex=f`.",
    "order_by": "The columns to sort by. A minus before one sorts it downwards.",
}


def listed(texts: Texts) -> list[str]:
    """One text, several or none, as a list."""
    return [texts] if isinstance(texts, str) else [] if texts is None else list(texts)


@dataclass(frozen=True)
class Question:
    """What is asked of a view.

    `keys` and `where` pick among its rows. `subset` and `group_by` recompute a statistic from some of the
    responses. `order_by` names columns, with a leading minus for descending.
    """

    view: View
    keys: Mapping[str, Texts] = field(default_factory=dict)
    where: Texts = None
    subset: Texts = None
    group_by: Texts = None
    order_by: Texts = None

    def rows(self, snapshot: Snapshot) -> str:
        """The SQL of the rows, unsorted. Raises UserError for a name that does not exist."""
        keys, subset = self._keys_and_subset()
        filters = [*key_conditions(snapshot, keys), *_parse(self.where)]
        for condition in filters:
            if name := self._attribute(condition.field):
                require_attribute(snapshot, *self._whose(name))
            elif self._owner(condition.field):
                _require_field(snapshot, condition.field)
        tests = [self._test(condition) for condition in filters]
        source = self.view.name
        if (subset or self.group_by) and not self.view.by:
            raise UserError(
                f"The view {self.view.name} has no subsets or groups, which are for statistics of "
                "responses. Pick its rows with `where`."
            )
        # DuckDB cannot pass a filter into most statistics' views, and would compute every study's rows.
        if subset or self.group_by or (self.view.by and not self.view.stored and snapshot.has_these_views):
            texts = [name for name in self.view.keys if self.view.columns[name].kind == "text"]
            wanted = [condition for condition in filters if condition.field in texts]
            source = f"({selects.select(self.view, *_checked(snapshot, subset, self.groups), wanted)})"
        return f"SELECT * FROM {source} AS asked WHERE {' AND '.join(tests) or 'true'}"

    @property
    def groups(self) -> list[str]:
        """The grouping fields that are not among the view's keys already."""
        return [name for name in dict.fromkeys(listed(self.group_by)) if name not in self.view.keys]

    @property
    def order(self) -> str:
        """An ORDER BY list that leaves no ties, so that pages neither skip nor repeat a row."""
        asked = [(name.removeprefix("-"), name.startswith("-")) for name in listed(self.order_by)]
        rest = [(name, False) for name in (*self.view.order, *self.groups)]
        return ", ".join(
            f"{self._column(name)} {'DESC' if down else 'ASC'} NULLS LAST" for name, down in asked + rest
        )

    def answer(self, snapshot: Snapshot) -> pl.DataFrame:
        """All the rows, sorted. Raises UserError for a name or a value that does not exist."""
        frame = snapshot.cached_frame(f"{self.rows(snapshot)} ORDER BY {self.order}")
        self.check_values(snapshot, frame)
        return frame

    def check_values(self, snapshot: Snapshot, found: pl.DataFrame) -> None:
        """Raises UserError for a mistyped value. One that is among the rows `found` needs no looking up."""
        keys = _equalities(self._keys_and_subset()[0])
        for asked in [*keys, *_parse(self.where)]:
            condition = replace(asked, field=self._name(asked.field))
            name = condition.field
            if condition.operator != "!=" and _has_all(found, condition):
                continue
            if attribute := self._attribute(name):
                require_values(snapshot, condition, fields.attribute_values(*self._whose(attribute)))
            elif (
                name not in self.view.columns
            ):  # it is a grouping field, or one of the row's listener or speaker
                if stored := fields.field(name).stored:
                    require_values(snapshot, condition, stored)
            elif self.view.columns[name].kind == "text" and name != filters.TIME_FIELD:
                # `!=` may name what only another study has, so that one filter serves every study.
                require_in_column(snapshot, self.view, condition, () if condition.operator == "!=" else keys)

    def _keys_and_subset(self) -> tuple[dict[str, Texts], list[str]]:
        keys, subset = dict(self.keys), listed(self.subset)
        if "subset" in self.view.keys:
            # Here `subset` is a key as well, whose values pick rows while filters still pick responses.
            keys["subset"] = [text for text in subset if text.isidentifier()] or None
            subset = [text for text in subset if not text.isidentifier()]
        return keys, subset

    def _whose(self, attribute: str) -> tuple[str, str]:
        """The kind of thing that has one of the view's `attributes`, and the name that it has there."""
        owner, _, name = attribute.partition(".")
        return (owner, name) if self._of_responses else (self.view.name.removesuffix("s"), attribute)

    def _test(self, condition: Condition) -> str:
        name = self._name(condition.field)
        kind = self.view.columns[name].kind if name in self.view.columns else "text"
        return predicate(self._column(name), replace(condition, field=name), kind)

    def _column(self, name: str) -> str:
        if attribute := self._attribute(name):
            return f"attributes[{literal(attribute)}]"
        if owner := self._owner(name):
            own = name.partition(".")[2]
            value = quote(own) if name in fields.FIELDS else f"attributes[{literal(own)}]"
            same = " AND ".join(f"{key} = asked.{key}" for key in catalog.view(f"{owner}s").keys)
            return f"(SELECT {value} FROM {owner}s WHERE {same})"
        return quote(self._name(name))

    def _owner(self, name: str) -> str | None:
        """`listener` or `speaker`, for a field such as `speaker.sex` where each row has one of those."""
        owner, _, own = name.partition(".")
        if owner not in ("listener", "speaker") or own in ("", "key") or name in self.groups:
            return None
        return owner if self.view.columns.keys() >= set(catalog.view(f"{owner}s").keys) else None

    @property
    def _of_responses(self) -> bool:
        return "response_id" in self.view.columns

    def _attribute(self, name: str) -> str | None:
        """The key in the view's `attributes` that a field stands for, if it does."""
        key = name.removeprefix("attributes.")
        named = key.startswith(("trial.", "response.")) if self._of_responses else key != name
        return key if named and "attributes" in self.view.columns else None

    def _name(self, name: str) -> str:
        columns = [*self.view.columns, *self.groups]
        if self._attribute(name) or self._owner(name):
            return name
        # GraphQL renames some columns, spells all in camel case, and shows `speaker` as `speaker { key }`.
        shown = {column.replace("_", ""): column for column in columns}
        shown |= {other: column for column, other in self.view.rename.items()}
        if (
            column := name
            if name in columns
            else shown.get(name.removesuffix(".key").replace("_", "").lower())
        ):
            return column
        if self.view.by and (name in fields.FIELDS or name.partition(".")[0] in fields.WITH_ATTRIBUTES):
            raise UserError(
                f"There is no column of {self.view.name} called {name!r}. To filter or group the responses "
                "by it, give it as `subset` or `group_by`."
            )
        known = [*columns, *self.view.rename.values(), *(OPTIONS if name in self.keys else ())]
        known = ["attributes.NAME" if column == "attributes" else column for column in known]
        raise unknown(f"column of {self.view.name} called", name, known)


def _has_all(found: pl.DataFrame, condition: Condition) -> bool:
    """Whether the rows that passed a filter show that each of its values exists."""
    if len(condition.values) == 1:
        return not found.is_empty()
    values = found.get_column(condition.field, default=pl.Series())
    return values.dtype == pl.String and set(condition.values) <= set(values.unique())


def view(
    snapshot: Snapshot,
    name: str,
    /,
    *,
    where: Texts = None,
    subset: Texts = None,
    group_by: Texts = None,
    order_by: Texts = None,
    **keys: Texts,
) -> pl.DataFrame:
    """A view as a frame. Keywords name a key's value, or several. Raises UserError for unknown names."""
    return Question(catalog.view(name), keys, where, subset, group_by, order_by).answer(snapshot)


def decisions(
    snapshot: Snapshot,
    *,
    subset: Texts = None,
    group_by: Texts = None,
    by_speaker: bool = False,
    **keys: Texts,
) -> str:
    """The SQL of the decisions that an analysis starts from, with `group_0`, `group_1`… for `group_by`.

    Excluded listeners' rows are there, without values, to be counted. Raises UserError for unknown names.
    """
    filters, groups = _checked(snapshot, subset, listed(group_by))
    return selects.decisions([*key_conditions(snapshot, keys), *filters], groups, by_speaker=by_speaker)


def pair_scores(
    snapshot: Snapshot, *, study: str, system: str, subset: Texts = None, group_by: Texts = None
) -> str:
    """The SQL of the pairs behind a system's metrics, with `group_0`, `group_1`… for `group_by`.

    Raises UserError for unknown names, and for a field of listeners or responses.
    """
    filters, groups = _checked(snapshot, subset, listed(group_by))
    for name in [*groups, *(condition.field for condition in filters)]:
        if fields.field(name).owner not in ("trial", "speaker"):
            raise UserError(f"Scores have no {name!r}. Use a field of trials or speakers, such as condition.")
    key_conditions(snapshot, {"study": study, "system": system})
    pairs = "derived.pair_score"
    if filters or groups:
        pairs = (
            "(SELECT p.*, condition, item, trial, question, lineup_size, target_position, suspect_position "
            f"FROM {pairs} AS p JOIN derived.comparison USING (comparison_id))"
        )
    keys = f"study = {literal(study)} AND system = {literal(system)}"
    return selects.decisions(filters, groups, source=f"(SELECT * FROM {pairs} WHERE {keys} AND counted)")


def key_conditions(snapshot: Snapshot, keys: Mapping[str, Texts]) -> list[Condition]:
    """Conditions for the keys that have a value. Raises UserError for an unknown study, system or task."""
    asked = _equalities(keys)
    for condition in asked:
        if not condition.values:
            raise UserError(f"The list of values for {condition.field} is empty.")
        if condition.field in NAMED:
            require_values(snapshot, condition, NAMED[condition.field])
    return asked


def _equalities(keys: Mapping[str, Texts]) -> list[Condition]:
    def values(given: object) -> tuple[str, ...]:
        return tuple(
            map(str, given if isinstance(given, Iterable) and not isinstance(given, str) else [given])
        )

    return [
        Condition(name, "=", values(given), exact=True) for name, given in keys.items() if given is not None
    ]


def _parse(texts: Texts) -> list[Condition]:
    if len(listed(texts)) > MOST_FILTERS:
        raise UserError(
            f"A question takes at most {MOST_FILTERS} filters. Join values with |, as in speaker=a|b."
        )
    return [filters.parse(text) for text in listed(texts)]


def _checked(
    snapshot: Snapshot, subset: Texts, groups: Sequence[str]
) -> tuple[list[Condition], Sequence[str]]:
    """The parsed filters and the groups. Raises UserError for a misspelt field, attribute or value."""
    if len(groups) > MOST_GROUPS:
        raise UserError(f"A question takes at most {MOST_GROUPS} fields to group by.")
    filters = _parse(subset)
    for name in [*groups, *(condition.field for condition in filters)]:
        _require_field(snapshot, name)
    for condition in filters:
        if stored := fields.field(condition.field).stored:
            require_values(snapshot, condition, stored)
    return filters, groups


def _require_field(snapshot: Snapshot, name: str) -> None:
    owner = fields.field(name).owner
    if name not in fields.FIELDS:
        columns = fields.SPEAKER_COLUMNS if owner == "speaker" else ()
        require_attribute(snapshot, owner, name.partition(".")[2], columns)
