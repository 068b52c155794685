"""Whether a voice's place in a lineup changes how often it is picked."""

from dataclasses import asdict
from typing import Annotated, Any

import polars as pl

from ...analysis.undefined import Undefined
from ...store.tasks import LINEUP
from ..analyses.printing import PrintsTables
from ..analyses.scope import GroupBy, Part, Scope, Study, Subset, Table, interval, spread
from ..snapshot import Snapshot

RATES = Table(
    "LineupPosition",
    "How often the voice at one position is picked.",
    position="int: The position, from 1.",
    target_responses="int: The responses with the target there.",
    **interval("hit_rate", "The share of those that picked the target."),
    foil_responses="int: The responses with anyone else there.",
    **interval("foil_pick_rate", "The share of those that picked that voice."),
)
TREND = Table(
    "LineupPositionTrend",
    "Whether wrong picks lean to early or late positions. `responses` counts the wrong picks.",
    **interval("shift", "Their mean position less that of the foils on offer. Below 0 is a lean to early."),
    se="float: Its standard error.",
    df="float: The degrees of freedom.",
    p="float: The two-sided p of no lean.",
)


class LineupPositions(PrintsTables):
    """Position effects, in the lineups where the target's position or absence is known."""

    _printed = ("rates", "trend")

    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    def _rows(self) -> pl.DataFrame:
        return self.scope.clustered(
            "d.choice, d.lineup_size, if(c.is_target, c.target_positions, "
            "CASE WHEN NOT c.is_target THEN [] END) AS targets",
            "JOIN derived.comparison AS c ON c.comparison_id = d.comparison_id",
        )

    def rates(self) -> Annotated[pl.DataFrame, RATES]:
        """For each position, how often it is picked with the target there, and with a foil there."""
        from ...analysis.cluster_robust import Clusters

        def at(position: int, rows: pl.DataFrame) -> dict[str, Any]:
            record: dict[str, Any] = {"position": position}
            offered = rows.filter(pl.col("lineup_size") >= position)
            for voice, rate, is_target in (("target", "hit_rate", True), ("foil", "foil_pick_rate", False)):
                own = offered.filter(pl.col("targets").list.contains(position) == is_target)
                found = Clusters(own).rate(own["choice"] == position) if own.height else None
                record |= {f"{voice}_responses": own.height, **spread(rate, found)}
            return record

        def compute(part: Part) -> pl.DataFrame:
            positions = range(1, max(part.rows["lineup_size"]) + 1)
            return pl.DataFrame([at(position, part.rows) for position in positions], infer_schema_length=None)

        return self.scope.tabulate(RATES, (), lambda: self.scope.split(self._rows()), compute)

    def trend(self) -> Annotated[pl.DataFrame, TREND]:
        """A test of whether wrong picks fall earlier or later than they would by chance."""
        from ...analysis.cluster_robust import Clusters, difference

        choice, targets = pl.col("choice"), pl.col("targets")

        def parts() -> list[Part]:
            wrong = pl.when(choice > 0, ~targets.list.contains(choice)).then(choice)
            foils = pl.int_ranges(1, pl.col("lineup_size") + 1).list.set_difference(targets)
            return self.scope.split(self._rows().with_columns(shift=wrong - foils.list.mean()))

        def compute(part: Part) -> dict[str, Any]:
            shifts = part.rows["shift"].to_numpy()
            if len(shifts) < 2:
                raise Undefined("A test needs more than one wrong pick.")
            error = Clusters(part.rows).standard_error((shifts - shifts.mean()) / len(shifts))
            found = difference(float(shifts.mean()), *error)
            return asdict(found) | {"shift": found.estimate, "shift_low": found.low, "shift_high": found.high}

        return self.scope.tabulate(TREND, (), parts, compute)


def lineup_positions(
    snapshot: Snapshot, study: Study, *, subset: Subset = None, group_by: GroupBy = None
) -> LineupPositions:
    """Whether a voice's position in a lineup changes how often it is picked."""
    return LineupPositions(Scope(snapshot, study, LINEUP.name, subset, group_by))
