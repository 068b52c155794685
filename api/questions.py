"""Asking a view: filtering, sorting and recomputing it for a subset, for Python and GraphQL alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from ..store import filters
from ..store.errors import UserError, unknown
from ..store.filters import MISSING, Condition, passes, predicate
from ..store.quoting import literal, quote
from ..store.snapshot import catalog, fields, selects
from ..store.snapshot.catalog import View
from ..store.tasks import TASKS
from .snapshot import Snapshot

Texts = str | Sequence[str] | None

MOST_FILTERS = 32
MOST_GROUPS = 8
MOST_SUGGESTIONS = 2_000

# Keys whose values are so few that a wrong one is a slip, and deserves an error and not an empty answer.
_NAMED = {name: f"SELECT name AS value FROM raw.{name}" for name in ("study", "corpus", "system", "model")}
_NAMED["task"] = fields.among(*TASKS)
_SUBSETS = ("all", "same", "different", "spoof")


def listed(texts: Texts) -> list[str]:
    """One text, several or none, as a list."""
    return [texts] if isinstance(texts, str) else list(texts or ())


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
        keys, subset = dict(self.keys), listed(self.subset)
        if "subset" in self.view.keys:
            # Here `subset` is a key as well, whose values pick rows while filters still pick responses.
            keys["subset"] = [name for name in subset if name in _SUBSETS] or None
            subset = [text for text in subset if text not in _SUBSETS]
        filters = [*key_conditions(snapshot, keys), *_parse(self.where)]
        for condition in filters:
            if name := self._attribute(condition.field):
                whose = name.partition(".")[::2] if self._of_responses else (self.view.name[:-1], name)
                _require_attribute(snapshot, *whose)
        tests = [self._test(condition) for condition in filters]
        source = self.view.name
        if subset or self.group_by:
            if not self.view.by:
                raise UserError(
                    f"{self.view.name} is not computed from responses, so it has no subsets or groups."
                )
            source = f"({selects.select(self.view, *_checked(snapshot, subset, self.groups))})"
        return f"SELECT * FROM {source} WHERE {' AND '.join(tests) or 'true'}"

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
        """All the rows, sorted."""
        return snapshot.cached_frame(f"{self.rows(snapshot)} ORDER BY {self.order}")

    def _test(self, condition: Condition) -> str:
        name = self._name(condition.field)
        kind = self.view.columns[name].kind if name in self.view.columns else "text"
        return predicate(self._column(name), replace(condition, field=name), kind)

    def _column(self, name: str) -> str:
        attribute = self._attribute(name)
        return f"attributes[{literal(attribute)}]" if attribute else quote(self._name(name))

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
        if self._attribute(name):
            return name
        # GraphQL spells columns in camel case.
        for column in columns:
            if name == column or name.lower() == column.replace("_", ""):
                return column
        raise unknown(f"column of {self.view.name} called", name, columns)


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
    given = {
        name: tuple(map(str, value if isinstance(value, list | tuple) else [value]))
        for name, value in keys.items()
        if value is not None
    }
    asked = [Condition(name, "=", values, exact=True) for name, values in given.items()]
    for condition in asked:
        if not condition.values:
            raise UserError(f"The list of values for {condition.field} is empty.")
        if condition.field in _NAMED:
            _require_values(snapshot, condition, _NAMED[condition.field])
    return asked


def _parse(texts: Texts) -> list[Condition]:
    if len(listed(texts)) > MOST_FILTERS:
        raise UserError(
            f"A question takes at most {MOST_FILTERS} filters. Join values with |, as in speaker=a|b."
        )
    return [filters.parse(text) for text in listed(texts)]


def _checked(
    snapshot: Snapshot, subset: Texts, groups: Sequence[str]
) -> tuple[list[Condition], Sequence[str]]:
    """A misspelt attribute or value would quietly match nobody or, after `!=`, everybody."""
    if len(groups) > MOST_GROUPS:
        raise UserError(f"A question takes at most {MOST_GROUPS} fields to group by.")
    filters = _parse(subset)
    for name in [*groups, *(condition.field for condition in filters)]:
        _require_field(snapshot, name)
    for condition in filters:
        if not condition.is_numeric and (stored := fields.field(condition.field).stored):
            _require_values(snapshot, condition, stored)
    return filters, groups


def _require_field(snapshot: Snapshot, name: str) -> None:
    owner = fields.field(name).owner
    if name not in fields.FIELDS:
        columns = fields.SPEAKER_COLUMNS if owner == "speaker" else ()
        _require_attribute(snapshot, owner, name.partition(".")[2], columns)


def _require_attribute(snapshot: Snapshot, owner: str, name: str, columns: Sequence[str] = ()) -> None:
    known = snapshot.cached_frame(f"SELECT DISTINCT name FROM raw.{owner}_attribute")["name"]
    if name not in known:
        raise unknown(f"{owner} attribute", name, [*known, *columns])


def _require_values(snapshot: Snapshot, condition: Condition, stored: str) -> None:
    asked = pl.Series(
        [text for text in condition.values if condition.exact or text.lower() != MISSING], dtype=pl.String
    )
    known = f"SELECT DISTINCT value FROM ({stored}) WHERE value <> ''"
    equal = replace(condition, operator="=")
    if found := tuple(snapshot.cached_frame(f"{known} AND {predicate('value', equal)}")["value"]):
        # Matching works both ways, so what was found tells which of the values found nothing.
        asked = (
            asked.filter(~passes(asked, replace(equal, values=found))) if len(asked) > 1 else asked.clear()
        )
    if len(asked):
        others = snapshot.cached_frame(f"{known} ORDER BY value LIMIT {MOST_SUGGESTIONS}")
        raise unknown(condition.field, asked[0], others["value"])
