"""The rows that a model is fitted to: its outcome, predictors and random units."""

from dataclasses import replace

import polars as pl

from ...store.quoting import literal
from ...store.tasks import SORT
from .model_formulas import CELLS, UNITS, Model
from .model_variables import RESPONSE_TYPE, as_covariate, is_field, is_of_speaker, may_be_number, source
from .scope import Part, Scope

_OF_WHOLE_RESPONSES = ("confidence", "rt_ms", "listens")


class ModelRows:
    """Raises UserError for a variable that the store lacks."""

    def __init__(self, scope: Scope, model: Model) -> None:
        self.scope, self.model, self._outcome = scope, model, model.formula.outcome.name
        others = [name for name in model.units if name not in (*UNITS, *CELLS)]
        # A formula's names become columns only after the split, since `task` and others are taken.
        names = dict.fromkeys([*model.predictors, *others])
        self._columns = {name: f"variable_{index}" for index, name in enumerate(names)}
        self._fields = [name for name in names if is_field(name)]
        self._columns |= {name: f"field_{index}" for index, name in enumerate(self._fields)}
        wanted = {"value": self._outcome} | {
            self._columns[name]: name for name in names if not is_field(name)
        }
        self._sources = {column: source(scope, name, f"{column}_of") for column, name in wanted.items()}
        scope.decisions(self._fields)

    def parts(self) -> list[Part]:
        """A decision has a row for each of its speakers' levels, and a whole sort for each of its pairs'."""
        model, is_whole = self.model, self.model.obrien_sorts or self._outcome in _OF_WHOLE_RESPONSES
        rows = self._read(is_whole)
        if model.obrien_sorts:
            rows = self._with_obriens_sorts(rows)
        elif is_whole:
            rows = rows.unique()
        if shared := is_whole or any(map(is_of_speaker, self._columns)):
            # An excluded decision is only counted, so it needs one row in each group.
            keys = pl.struct("response_id", "decision", r"^group_\d+$")
            rows = rows.filter(~pl.col("excluded") | keys.is_first_distinct())
        for name in filter(may_be_number, model.numbers):
            if is_field(name):
                rows = rows.with_columns(as_covariate(rows[self._columns[name]], name))
        rows = rows.sort("response_id", "decision", *(self._columns.values() if shared else ()))
        parts = self.scope.split(rows, by_task="task" not in model.predictors, measure=self._outcome)
        return [self._explained(_counted_once(part) if shared else part) for part in parts]

    def _explained(self, part: Part) -> Part:
        if part.labels["responses"] or self._outcome not in ("accuracy", "adjusted"):
            return part
        asked = f"SELECT bool_and(question = 'likeness') FROM ({self.scope.decisions()})"
        reason = "The question was likeness, which has no right answer. Model `rating` or `same_rate`."
        is_likeness = self.scope.snapshot.cached_frame(asked).item()
        return replace(part, labels={**part.labels, "reason": reason}) if is_likeness else part

    def _read(self, is_whole: bool) -> pl.DataFrame:
        # The pairs of a whole sort share its trial's id, its speakers and its owners.
        key = "trial_id" if is_whole else "comparison_id"
        owners = (
            f"SELECT c.{key} AS id, list(DISTINCT o.speaker_id ORDER BY o.speaker_id) AS speakers "
            "FROM derived.owner AS o JOIN derived.comparison AS c USING (comparison_id) "
            f"WHERE c.study = {literal(self.scope.study)} GROUP BY id"
        )
        columns = [
            f"d.response_id, d.{key} AS decision, coalesce(owners.speakers, []) AS target",
            f"if(d.comparison_id = d.{key}, d.point_id, d.trial_id) AS trial",
            *(f"{found.value} AS {column}" for column, found in self._sources.items()),
        ]
        joins = [f"LEFT JOIN ({owners}) AS owners ON owners.id = d.{key}"]
        joins += [found.join for found in self._sources.values()]
        return self.scope.clustered(", ".join(columns), " ".join(joins), self._fields, whole_sorts=is_whole)

    def _with_obriens_sorts(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Replace each sort's pairs with two decisions: O'Brien's sensitivity and specificity."""
        prefix = "obrien_adjusted" if self._outcome == "adjusted" else "obrien"
        kind = self._columns.get(RESPONSE_TYPE, "kind")
        scores = self.scope.snapshot.frame(
            " UNION ALL ".join(
                f"SELECT response_id, {index} AS decision, '{name}' AS {kind}, {prefix}_{name} AS value "
                "FROM derived.sort_score"
                for index, name in enumerate(["sensitivity", "specificity"])
            )
        )
        sorts = rows.filter(task=SORT.name).drop("decision", kind, "value", strict=False).unique()
        whole = sorts.join(scores, on="response_id").select(rows.columns)
        return pl.concat([rows.remove(task=SORT.name), whole], how="vertical_relaxed")

    def frames(self, part: Part) -> tuple[pl.DataFrame, pl.DataFrame]:
        """A part's variables, and its random units, under the names that a formula gives them."""
        from ...analysis.mixed.variables import OBSERVATION

        named = {name: pl.col(column) for name, column in self._columns.items()}
        observation = pl.struct("response_id", "decision").rle_id()
        variables = part.rows.select(**named | {self._outcome: pl.col("value"), OBSERVATION: observation})
        cell = [named[name] for name in self.model.predictors]
        units = {name: pl.col("speakers" if name == "speaker" else name) for name in UNITS}
        units |= {
            name: pl.struct(unit, *cell).rank("dense")
            for name, unit in CELLS.items()
            if name in self.model.units
        }
        return variables, part.rows.select(**named | units)


def _counted_once(part: Part) -> Part:
    count = part.rows.n_unique(["response_id", "decision"]) if part.rows.height else 0
    return replace(part, labels={**part.labels, "responses": count})
