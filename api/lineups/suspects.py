"""What a pick of the suspect is worth: its accuracy at each confidence, and the lineups' ROC."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import combinations, pairwise
from typing import Annotated, Any

import numpy as np
import polars as pl

from ...analysis.lineups import Floats, SuspectPicks
from ...analysis.undefined import Undefined
from ...store.errors import UserError
from ...store.tasks import LINEUP
from ..analyses.printing import PrintsTables
from ..analyses.scope import GroupBy, Part, Scope, Study, Subset, Table, interval, spread
from ..snapshot import Snapshot

MOST_LEVELS = 7  # a finer scale is cut into thirds
MOST_CUTS = 100
MOST_CURVES = 20

_INNOCENT = {
    "innocent_suspect": "text: `designated`; `estimated`, as any pick over the lineup's size; or `both`."
}
ACCURACY = Table(
    "SuspectAccuracy",
    "How often a suspect who is picked with this confidence is guilty.",
    confidence_from="float: The lowest confidence given in this band.",
    confidence_to="float: The highest.",
    guilty_picks="int: Picks of the target.",
    innocent_picks="float: Picks of the innocent suspect. An estimate can be a fraction.",
    **interval("accuracy", "The chance of guilt, at the base rate asked for."),
    **_INNOCENT,
)
_GROUP = {"group": "text: The curve's value of `by`."}
POINTS = Table(
    "LineupRocPoint",
    "A point of a lineup ROC.",
    **_GROUP,
    confidence="float: The least confidence that counts. Null adds the picks that were given none.",
    hit_rate="float: The share of target-present lineups in which the target was picked that surely.",
    false_id_rate="float: The share of target-absent lineups in which the innocent suspect was.",
    **_INNOCENT,
)
_LIMIT = {"up_to": "float: The false identification rate at which the areas end."}
AREAS = Table(
    "LineupPartialAuc",
    "The area under a lineup ROC, from a false identification rate of 0.",
    **_GROUP | _LIMIT,
    **interval("partial_auc", "The area, not rescaled. Guessing gives half the square of `up_to`."),
    se="float: Its standard error.",
)
DIFFERENCES = Table(
    "LineupPartialAucDifference",
    "Whether two groups' partial areas differ.",
    first="text: One value of `by`.",
    second="text: Another.",
    **_LIMIT,
    **interval("estimate", "The first's area less the second's."),
    se="float: Its standard error.",
    df="float: The degrees of freedom.",
    p="float: The two-sided p, with Holm's adjustment for the number of pairs.",
    p_unadjusted="float: The p of this pair alone.",
)


def _parts(scope: Scope, by: str | None = None) -> list[Part]:
    """The scored responses. One without a confidence stays, or the rates would be of too few lineups."""
    columns = (
        "d.is_target AS truth, d.correct, d.identified AS suspect, "
        "coalesce(d.confidence, '-infinity') AS sureness, d.suspect_position IS NOT NULL AS designated"
    )
    rows = scope.clustered(columns, fields=[by] if by else [])
    return scope.split(rows.rename({"field_0": "group"}) if by else rows)


def _picks(rows: pl.DataFrame) -> SuspectPicks:
    return SuspectPicks(*(rows[name].to_numpy() for name in ("truth", "suspect", "sureness")))


def _innocent_suspect(rows: pl.DataFrame) -> str:
    designated = rows.remove("truth")["designated"]
    return "designated" if designated.all() else "both" if designated.any() else "estimated"


def suspect_accuracy(
    snapshot: Snapshot,
    study: Study,
    *,
    cuts: Annotated[
        list[float] | None,
        "The confidences at which a new band starts, as in [4, 8]. "
        f"Default: each level, or thirds of a scale with more than {MOST_LEVELS}.",
    ] = None,
    base_rate: Annotated[float, "The share of lineups that would hold the target."] = 0.5,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> Annotated[pl.DataFrame, ACCURACY]:
    """The confidence-accuracy curve of suspect picks. Picks of foils are known errors, and play no part."""
    from ...analysis.cluster_robust import Clusters

    if not 0 < base_rate < 1:
        raise UserError("The base rate must lie between 0 and 1, such as 0.5.")
    if len(cuts or ()) > MOST_CUTS or not np.isfinite(cuts or 0).all():
        raise UserError(f"Give at most {MOST_CUTS} cuts, each a finite number.")
    scope = Scope(snapshot, study, LINEUP.name, subset, group_by)
    starts = sorted(set(cuts)) if cuts else _default_cuts(scope)

    def compute(part: Part) -> pl.DataFrame:
        picks, clusters, records = _picks(part.rows), Clusters(part.rows), []
        picked = (picks.suspect > 0) & np.isfinite(picks.confidence)
        for low, high in pairwise([-np.inf, *starts, np.inf]):
            if (band := picked & (picks.confidence >= low) & (picks.confidence < high)).any():
                accuracy = clusters.proportion(*picks.accuracy(band, base_rate), picks.present)
                records.append(
                    {
                        "confidence_from": picks.confidence[band].min(),
                        "confidence_to": picks.confidence[band].max(),
                        "guilty_picks": int((band & picks.present).sum()),
                        "innocent_picks": picks.suspect[band & ~picks.present].sum(),
                        "innocent_suspect": _innocent_suspect(part.rows),
                        **spread("accuracy", accuracy),
                    }
                )
        return pl.DataFrame(records, infer_schema_length=None)

    return scope.tabulate(ACCURACY, (starts, base_rate), lambda: _parts(scope), compute)


def _default_cuts(scope: Scope) -> list[float]:
    """From all the study's lineups, so that every group and subset has the same bands."""
    everything = Scope(scope.snapshot, scope.study, LINEUP.name, None, None).decisions()
    levels = scope.snapshot.cached_frame(f"SELECT DISTINCT confidence FROM ({everything}) ORDER BY 1")
    given = levels["confidence"].drop_nulls().to_list()
    return given if len(given) <= MOST_LEVELS else np.linspace(given[0], given[-1], 4)[1:3].tolist()


class LineupRoc(PrintsTables):
    """The ROC of suspect picks, for each value of `by`."""

    _printed = ("areas", "differences")

    def __init__(self, scope: Scope, by: str | None, up_to: float | None) -> None:
        self.scope, self._by, self._up_to = scope, by, up_to
        scope.decisions([by] if by else [])

    def _table(
        self, table: Table, compute: Callable[[dict[str | None, pl.DataFrame]], Sequence[dict[str, Any]]]
    ) -> pl.DataFrame:
        def answer(part: Part) -> pl.DataFrame:
            groups: dict[str | None, pl.DataFrame] = {None: part.rows}
            if self._by:
                if part.rows["group"].n_unique() > MOST_CURVES:
                    raise UserError(f"`by` may have at most {MOST_CURVES} values. Use a subset.")
                groups = {rows["group"][0]: rows for rows in part.rows.sort("group").partition_by("group")}
            return pl.DataFrame(compute(groups), infer_schema_length=None)

        key = (self._by, self._up_to)
        return self.scope.tabulate(table, key, lambda: _parts(self.scope, self._by), answer)

    def _areas(
        self, groups: dict[str | None, pl.DataFrame]
    ) -> tuple[float, dict[str | None, tuple[float, Floats]]]:
        """The common limit, and each group's area up to it with its responses' influences."""
        curves = {name: _picks(rows) for name, rows in groups.items()}
        limit = self._up_to or min(float(picks.roc()[2][-1]) for picks in curves.values())
        if not limit:
            raise Undefined("A curve has no false identification, and so no area under it.")
        return limit, {name: picks.partial_area(limit) for name, picks in curves.items()}

    def points(self) -> Annotated[pl.DataFrame, POINTS]:
        """Each curve's points, from the highest confidence."""

        def compute(groups: dict[str | None, pl.DataFrame]) -> list[dict[str, Any]]:
            return [
                {"group": name, "responses": rows.height, "innocent_suspect": _innocent_suspect(rows)}
                | {"confidence": level if level > -np.inf else None, "hit_rate": hit, "false_id_rate": false}
                for name, rows in groups.items()
                for level, hit, false in zip(*_picks(rows).roc(), strict=True)
            ]

        return self._table(POINTS, compute)

    def areas(self) -> Annotated[pl.DataFrame, AREAS]:
        """Each curve's partial area, over the same range of false identification rates."""
        from ...analysis.cluster_robust import Clusters

        def compute(groups: dict[str | None, pl.DataFrame]) -> list[dict[str, Any]]:
            (limit, areas), records = self._areas(groups), []
            for name, (area, influence) in areas.items():
                clusters, truth = Clusters(groups[name]), groups[name]["truth"].to_numpy()
                # The area over its limit is a mean hit rate, which has the interval of a proportion.
                mean = asdict(clusters.proportion(area / limit, influence / limit, truth)).values()
                ends = dict(
                    zip(interval("partial_auc", ""), (end and end * limit for end in mean), strict=True)
                )
                error = clusters.standard_error(influence, truth)[0]
                records.append({"group": name, "responses": len(truth), "up_to": limit, "se": error, **ends})
            return records

        return self._table(AREAS, compute)

    def differences(self) -> Annotated[pl.DataFrame, DIFFERENCES]:
        """A test of each two groups' partial areas, whether or not they share listeners."""
        from ...analysis.cluster_robust import Clusters, difference
        from ...analysis.group_tests import holm

        def compute(groups: dict[str | None, pl.DataFrame]) -> list[dict[str, Any]]:
            if len(groups) < 2:
                raise Undefined("A test needs two groups. Name a field with two values or more in `by`.")
            (limit, areas), records = self._areas(groups), []
            for first, second in combinations(groups, 2):
                rows = pl.concat([groups[first], groups[second]])
                classes = 2 * (rows["group"] == first).to_numpy() + rows["truth"].to_numpy()
                influence = np.concatenate([areas[first][1], -areas[second][1]])
                found = difference(
                    areas[first][0] - areas[second][0], *Clusters(rows).standard_error(influence, classes)
                )
                records.append(
                    {"first": first, "second": second, "responses": rows.height, "up_to": limit}
                    | asdict(found)
                    | {"estimate_low": found.low, "estimate_high": found.high, "p_unadjusted": found.p}
                )
            adjusted = holm(np.array([record["p"] for record in records]))
            return [record | {"p": p} for record, p in zip(records, adjusted.tolist(), strict=True)]

        return self._table(DIFFERENCES, compute)


def lineup_roc(
    snapshot: Snapshot,
    study: Study,
    *,
    by: Annotated[str | None, "Draw a curve for each value of this field, such as `condition`."] = None,
    up_to: Annotated[
        float | None, "The false identification rate at which areas end. Default: the shortest curve's end."
    ] = None,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> LineupRoc:
    """Hits against false identifications at each confidence, with partial areas and tests between them."""
    if up_to is not None and not 0 < up_to <= 1:
        raise UserError("The false identification rate at which areas end must lie above 0, and up to 1.")
    return LineupRoc(Scope(snapshot, study, LINEUP.name, subset, group_by), by, up_to)
