"""Whether a lineup's members draw picks evenly from people who cannot have recognised one."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

import polars as pl

from ...store.quoting import literal
from ...store.tasks import LINEUP
from ..analyses.printing import PrintsTables
from ..analyses.scope import GroupBy, Part, Scope, Study, Subset, Table, interval, spread
from ..snapshot import Snapshot

_LINEUP = {
    "lineup": "text: The key of its first trial. Trials with one target and the same members are one lineup.",
    "picks_of": "text!: `witnesses in target-absent lineups`, or `mock witnesses`.",
}
SIZES = Table(
    "LineupSizes",
    "How many plausible members a lineup has, and how much its suspect stands out.",
    **_LINEUP,
    target="text: The speaker of the probe.",
    members="int: Its nominal size.",
    picks="int: The responses that picked a member.",
    **interval("tredoux_e", "Tredoux's E: one over the sum of the members' squared shares of picks."),
    fair_tredoux_e="float: About what E a perfectly fair lineup would show with this few picks.",
    effective_size="float: Malpass's effective size.",
    suspect="text: The suspect, if the trials name one.",
    **interval("bias", "The suspect's share of picks. A fair lineup's is one over `members`."),
    functional_size="float: One over `bias`. Null if nobody picked the suspect.",
)
PICKS = Table(
    "LineupMemberPicks",
    "How often one member of a lineup was picked.",
    **_LINEUP,
    member="text: Their speaker's key, or else their recording's, or else their position.",
    is_suspect="bool: Whether they are the suspect.",
    picks="int: The responses that picked them.",
    share="float: Their share of the lineup's picks.",
)

# A row for each position of each of a study's lineups, with the lineup that it is pooled into.
_MEMBERS = """
WITH place AS (
    SELECT
        c.trial_id, coalesce(c.trial, '#' || c.trial_id) AS trial, p.position, probe.key AS target,
        coalesce(c.speaker_a_id, -c.a_id) AS probe_id, u.id AS utterance_id, u.key AS utterance,
        s.id AS speaker_id, s.key AS speaker,
        coalesce(p.position = coalesce(c.target_positions[1], t.suspect_position), false) AS is_suspect
    FROM derived.comparison AS c
    JOIN raw.trial AS t ON t.id = c.trial_id
    CROSS JOIN range(1, c.lineup_size + 1) AS p (position)
    LEFT JOIN raw.trial_item AS i ON i.trial_id = c.trial_id AND i.position = p.position
    LEFT JOIN raw.utterance AS u ON u.id = i.utterance_id
    LEFT JOIN raw.speaker AS s ON s.id = u.speaker_id
    LEFT JOIN raw.speaker AS probe ON probe.id = c.speaker_a_id
    WHERE c.study = {study} AND c.task = {task}
),
named AS (
    SELECT
        *, count(DISTINCT speaker) OVER trial = count(*) OVER trial AS by_speaker,
        if(by_speaker, speaker, coalesce(utterance, 'position ' || position)) AS member,
        if(by_speaker, 'speaker ' || speaker_id, coalesce('utterance ' || utterance_id, trial)) AS identity
    FROM place
    WINDOW trial AS (PARTITION BY trial_id)
),
whole AS (
    SELECT trial_id, trial, probe_id, list((identity, is_suspect) ORDER BY identity) AS members
    FROM named
    GROUP BY ALL
)
SELECT trial_id, position AS choice, lineup, target, member, is_suspect
FROM named
JOIN (SELECT trial_id, min(trial) OVER (PARTITION BY probe_id, members) AS lineup FROM whole) USING (trial_id)
ORDER BY trial_id, position
"""


class LineupFairness(PrintsTables):
    """The fairness of each lineup. Rejections of a whole lineup play no part."""

    _printed = ("sizes",)

    def __init__(self, scope: Scope, mock: bool) -> None:
        self.scope, self._mock = scope, mock

    def sizes(self) -> Annotated[pl.DataFrame, SIZES]:
        """Each lineup's Tredoux's E, effective size, functional size and bias."""
        from ...analysis.cluster_robust import Clusters
        from ...analysis.lineups import effective_size, fair_tredoux_e, tredoux_e, tredoux_interval

        def compute(members: pl.DataFrame, picked: pl.DataFrame) -> dict[str, Any]:
            suspects, picks = members.filter("is_suspect"), members["picks"].to_numpy()
            record = {"target": members["target"][0], "members": members.height, "picks": picked.height}
            record["suspect"] = suspects["member"].first()
            if picked.is_empty():
                return record | {"reason": "Nobody picked a member of this lineup."}
            record |= {"tredoux_e": tredoux_e(picks), "effective_size": effective_size(picks)}
            record["fair_tredoux_e"] = fair_tredoux_e(picks)
            if picked["listener"].n_unique() > 1:
                each = picked.group_by("listener").agg(
                    (pl.col("member") == name).sum().alias(f"#{name}") for name in members["member"]
                )
                ends = tredoux_interval(each.drop("listener").to_numpy().astype(float))
                record["tredoux_e_low"], record["tredoux_e_high"] = ends
            if suspects.is_empty():
                return record | {"reason": "Bias and functional size need a `suspect_position`."}
            # Fairness belongs to this one lineup, so only the listeners are a sample.
            bias = Clusters(picked.select("listener", item=0)).rate(picked["is_suspect"])
            return record | spread("bias", bias) | {"functional_size": 1 / bias.value if bias.value else None}

        return self._table(SIZES, compute)

    def picks(self) -> Annotated[pl.DataFrame, PICKS]:
        """The picks of each member, including those whom nobody picked."""
        share = pl.col("picks") / pl.col("picks").sum()
        return self._table(PICKS, lambda members, _: members.with_columns(share=share))

    def _table(
        self, table: Table, compute: Callable[[pl.DataFrame, pl.DataFrame], Mapping[str, Any] | pl.DataFrame]
    ) -> pl.DataFrame:
        """`compute` gets a lineup's members with their `picks`, and the responses that picked one."""
        scope = self.scope
        places = scope.snapshot.cached_frame(
            _MEMBERS.format(study=literal(scope.study), task=literal(LINEUP.name))
        )
        members = places.unique(["lineup", "member"], maintain_order=True).partition_by(
            "lineup", as_dict=True
        )
        picks_of = "mock witnesses" if self._mock else "witnesses in target-absent lineups"

        def parts() -> list[Part]:
            rows = scope.read("d.trial_id, d.choice, coalesce(NOT d.is_target, false) AS absent")
            rows = rows.filter(pl.col("absent") | self._mock).join(
                places.select("trial_id", "lineup").unique(), on="trial_id"
            )
            if rows.is_empty() and not self._mock:
                reason = "There is no target-absent lineup. For mock witnesses' picks, set `mockWitnesses`."
                return [Part({**part.labels, "reason": reason}, part.rows) for part in split(rows)]
            lineups = rows.sort("lineup").partition_by("lineup", as_dict=True) or {(None,): rows}
            return [part for (name,), own in lineups.items() for part in split(own, lineup=name)]

        def split(rows: pl.DataFrame, **labels: Any) -> list[Part]:
            return scope.split(rows, picks_of=picks_of, **labels)

        def answer(part: Part) -> Mapping[str, Any] | pl.DataFrame:
            picked = part.rows.join(places, on=["trial_id", "choice"])
            counted = picked["member"].value_counts(name="picks")
            own = members[part.labels["lineup"],].join(
                counted, on="member", how="left", maintain_order="left"
            )
            return compute(own.with_columns(pl.col("picks").fill_null(0)), picked)

        return scope.tabulate(table, (self._mock,), parts, answer)


def lineup_fairness(
    snapshot: Snapshot,
    study: Study,
    *,
    mock_witnesses: Annotated[
        bool,
        "The listeners never heard the target, so use every lineup, with any target as the suspect. "
        "Default: only target-absent lineups.",
    ] = False,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> LineupFairness:
    """Whether each lineup's members are picked evenly by listeners who cannot have recognised one.

    Trials with the same target, members and suspect are one lineup, whatever their order and recordings.
    Where the voices are not identified, each trial is a lineup, and its positions are its members.
    """
    return LineupFairness(Scope(snapshot, study, LINEUP.name, subset, group_by), mock_witnesses)
