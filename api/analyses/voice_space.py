"""Laying a study's voices out by how alike listeners found them."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any

import polars as pl

from ...analysis.undefined import Undefined
from ...store.errors import UserError
from ...store.quoting import literal
from ...store.snapshot import catalog
from ...store.tasks import TASKS
from .. import deadline
from ..snapshot import Snapshot
from .scope import GroupBy, Part, Scope, Study, Subset, Table, Task, interval

if TYPE_CHECKING:
    from ...analysis.voice_space import Space

MOST_DIMENSIONS = 6
MOST_PAIRS = 250_000
NO_STRUCTURE = (
    "No layout predicts held-out answers clearly better than none: they show no structure, or are too few."
)

_MAP = "int: 1 for the largest set of voices that trials link, and so on. Each set has a space of its own."
FITS = Table(
    "VoiceSpaceFit",
    "How well a number of dimensions predicts answers that were held out of the fit.",
    map=_MAP,
    voices="int: The voices in the map.",
    pairs="int: The pairs of them that were heard.",
    dimensions="int: The number tried. With 0, every pair is as alike as another.",
    explained="float: The share of the held-out deviance that they explain. Below 0, they fit noise.",
    explained_se="float: Its standard error, over the held-out trials or sorts.",
    chosen="bool: Whether it is used. By default, the fewest within a standard error, or 3%, of the best.",
)
POSITIONS = Table(
    "VoicePosition",
    "A speaker's place. Nearer voices were found more alike, and the first dimension is the longest.",
    map=_MAP,
    corpus="text: The corpus's name.",
    speaker="text: The speaker's key.",
    partners="int: The other speakers with whom this one was compared. The fewer, the less sure the place.",
    **{
        f"dimension_{n}": f"float: The place on dimension {n}, if any." for n in range(1, MOST_DIMENSIONS + 1)
    },
)
CORRELATES = Table(
    "VoiceSpaceCorrelate",
    "A dimension against a measurement of the speakers. Each dimension's strongest comes first.",
    map=_MAP,
    dimension="int: From 1.",
    measurement="text: What was measured.",
    method="text: How it was measured.",
    voices="int: The map's speakers who have it.",
    **interval("r", "Pearson's r, over those speakers."),
    p="float: The two-sided p, adjusted by Holm for all the map's dimensions and measurements.",
    p_unadjusted="float: The p of this correlation alone.",
    space_r_squared="float: The adjusted R² of all dimensions together, however the axes are turned.",
)

# A speaker of 0 is unknown. The decisions of excluded listeners are there to be counted.
_JUDGED = """
WITH decisions AS NOT MATERIALIZED ({decisions})
SELECT
    task, excluded, {groups} response_id, comparison_id,
    least(coalesce(speaker_a_id, 0), coalesce(speaker_b_id, 0)) AS a,
    greatest(coalesce(speaker_a_id, 0), coalesce(speaker_b_id, 0)) AS b,
    least(a_id, b_id) AS low, greatest(a_id, b_id) AS high, point_id, likeness
FROM (SELECT * FROM ({pairs}) UNION ALL BY NAME SELECT * FROM decisions WHERE excluded)
"""
# The recordings that the study played come first, then a value for the speaker, then their other recordings.
_MEASURED = """
WITH heard AS (
    SELECT unnest([a_id, b_id]) AS id FROM derived.comparison WHERE study = {study}
    UNION SELECT utterance_id FROM raw.trial_item
    SEMI JOIN (FROM derived.comparison WHERE study = {study}) USING (trial_id)
)
SELECT speaker_id AS speaker, name AS measurement, method, arg_min(value, preference) AS value
FROM (
    SELECT u.speaker_id, m.name, m.method, if(heard.id IS NULL, 3, 1) AS preference, avg(m.value) AS value
    FROM raw.measurement AS m
    JOIN raw.utterance AS u ON u.id = m.utterance_id
    LEFT JOIN heard ON heard.id = u.id
    WHERE u.speaker_id IN (SELECT speaker_id FROM raw.utterance SEMI JOIN heard USING (id))
    GROUP BY ALL
    UNION ALL
    SELECT speaker_id, name, method, 2, value FROM raw.speaker_measurement
)
GROUP BY ALL
"""


class VoiceSpace:
    """A space for each task, and for each set of voices that its trials link."""

    def __init__(self, scope: Scope, dimensions: int | None) -> None:
        if dimensions is not None and not 1 <= dimensions <= MOST_DIMENSIONS:
            raise UserError(f"A voice space has from 1 to {MOST_DIMENSIONS} dimensions, not {dimensions}.")
        self.scope, self._dimensions = scope, dimensions

    def fits(self) -> Annotated[pl.DataFrame, FITS]:
        """How well each number of dimensions predicts held-out answers, and which was chosen."""

        def rows(space: "Space") -> pl.DataFrame:
            count = space.points.shape[1]
            return pl.DataFrame(
                {"explained": [0.0, *space.gains], "explained_se": [None, *space.errors]}
            ).select(
                pl.all(),
                dimensions=pl.int_range(pl.len()),
                chosen=pl.int_range(pl.len()) == count,
                voices=space.speakers.height,
                pairs=space.speakers["partners"].sum() // 2,
                reason=pl.lit(None if count else NO_STRUCTURE),
            )

        return self._table(FITS, rows)

    def positions(self) -> Annotated[pl.DataFrame, POSITIONS]:
        """Each speaker's place. Speakers who were compared with fewer than three others have none."""

        def rows(space: "Space") -> pl.DataFrame:
            names = self.scope.snapshot.cached_frame("SELECT speaker_id, corpus, speaker FROM speakers")
            places = {f"dimension_{n}": values for n, values in enumerate(_points(space).T, 1)}
            found = space.speakers.rename({"speaker": "speaker_id"}).hstack(pl.DataFrame(places))
            return found.join(names, on="speaker_id").sort("corpus", "speaker")

        return self._table(POSITIONS, rows)

    def correlates(self) -> Annotated[pl.DataFrame, CORRELATES]:
        """Each dimension against each measurement, such as F0 or a formant, averaged for each speaker."""
        from ...analysis.space_correlates import relate

        def rows(space: "Space") -> pl.DataFrame:
            points = _points(space)
            measured = self.scope.snapshot.cached_frame(_MEASURED.format(study=literal(self.scope.study)))
            return relate(space.speakers["speaker"], points, measured)

        return self._table(CORRELATES, rows)

    def _table(self, table: Table, rows: Callable[["Space"], pl.DataFrame]) -> pl.DataFrame:
        def records() -> Iterator[Mapping[str, Any]]:
            for labels, space in self.scope.cached(("voice spaces", self._dimensions), self._spaces):
                try:
                    yield from (labels | row for row in rows(space).to_dicts()) if space else [labels]
                except Undefined as reason:
                    yield labels | {"reason": str(reason)}

        return table.frame(records(), self.scope.groups)

    def _spaces(self) -> list[tuple[dict[str, Any], "Space | None"]]:
        """Each map's labels, with a reason where it has no space."""
        from ...analysis.voice_space import lay_out

        found = []
        for part in self._parts():
            try:
                maps = _maps(part)
            except Undefined as reason:
                found.append(({**part.labels, "responses": 0, "reason": str(reason)}, None))
                continue
            for number, judged in enumerate(maps, 1):
                labels = {**part.labels, "map": number, "responses": judged["answer"].n_unique()}
                forced = TASKS[part.labels["task"]].forced_choice
                try:
                    found.append(
                        (labels, lay_out(judged, forced, MOST_DIMENSIONS, self._dimensions, deadline.check))
                    )
                except Undefined as reason:
                    found.append((labels | {"reason": str(reason)}, None))
        return found

    def _parts(self) -> list[Part]:
        groups = "".join(f"CAST(group_{n} AS VARCHAR) AS group_{n}, " for n in range(len(self.scope.groups)))
        pairs = catalog.relations()["derived.pair_likeness"].sql
        sql = _JUDGED.format(decisions=self.scope.decisions(), groups=groups, pairs=pairs)
        return self.scope.split(self.scope.snapshot.frame(sql))


def _points(space: "Space") -> Any:
    if not space.points.size:
        raise Undefined(NO_STRUCTURE)
    return space.points


def _maps(part: Part) -> list[pl.DataFrame]:
    """The answers about each linked set of voices. Raises Undefined if they are too few or many."""
    from ...analysis.voice_space import LEAST_PARTNERS, LEAST_VOICES, among, linked_sets

    if part.rows.is_empty():
        raise Undefined(part.labels["reason"])
    task, a, b = TASKS[part.labels["task"]], pl.col("a"), pl.col("b")
    # All pairs of two speakers are one trial. A sort's pairs depend on each other, and are one unit.
    trial = pl.struct(a, b).rank("dense") if task.judges_pairs else pl.col("point_id")
    judged = part.rows.select(
        a,
        b,
        "likeness",
        answer=pl.struct("response_id", "comparison_id").rank("dense"),
        option=0 if task.judges_pairs else pl.struct("low", "high").rank("dense"),
        trial=trial,
        unit=pl.col("response_id") if task.many_decisions else trial,
    )
    judged = among(judged, (a > 0) & (a != b), task.forced_choice)
    if judged.is_empty():
        raise Undefined("No answer is about two known speakers. Give the recordings' speakers.")
    if (pairs := judged.n_unique(["trial", "option"])) > MOST_PAIRS:
        raise Undefined(f"A space takes at most {MOST_PAIRS:,} pairs of voices, not {pairs:,}. Use a subset.")
    if maps := linked_sets(judged, task.forced_choice):
        return maps
    raise Undefined(
        f"A space needs {LEAST_VOICES} speakers who were each compared with {LEAST_PARTNERS} of the others. "
        "`design odd-one-out` makes such trials."
    )


def voice_space(
    snapshot: Snapshot,
    study: Study,
    *,
    dimensions: Annotated[int | None, "Use this many, up to 6. Default: as held-out answers choose."] = None,
    task: Task = None,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> VoiceSpace:
    """Lays the voices out so that their distances predict listeners' answers, in any task.

    Pairs that nobody heard are left out of the fit. The number of dimensions is chosen on trials, or whole
    sorts, that were held out of it, and is 0 where the answers show no structure.
    """
    return VoiceSpace(Scope(snapshot, study, task, subset, group_by), dimensions)
