"""Which speakers listeners recognise best, with the luck of few trials taken out."""

from typing import Annotated

import polars as pl

from ..snapshot import Snapshot
from .scope import GroupBy, Part, Scope, Study, Subset, Table, Task, choose, interval

_OUTCOMES = {
    "sensitivity": "CASE WHEN d.is_target THEN d.correct END",
    "specificity": "CASE WHEN NOT d.is_target THEN d.correct END",
}

RANKING = Table(
    "SpeakerRank",
    "A speaker's place by a partially pooled rate, which allows for few items and listeners.",
    measure="text!: `sensitivity` or `specificity`.",
    corpus="text: The corpus's name.",
    speaker="text: The speaker's key.",
    rank="int: 1 for the highest pooled rate.",
    items="int: The speaker's items.",
    decisions="int: The decisions on them.",
    rate="float: The share of those that were right, as in `speakerSensitivity`.",
    **interval("pooled", "The rate to expect on new items of this speaker, from new listeners."),
    above_average="bool: Whether that interval lies above the average speaker's rate.",
    below_average="bool: Whether it lies below.",
)


def speaker_ranking(
    snapshot: Snapshot,
    study: Study,
    *,
    measure: Annotated[str, "`sensitivity` or `specificity`."] = "sensitivity",
    task: Task = None,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> Annotated[pl.DataFrame, RANKING]:
    """Speakers ranked by partially pooled rates, so that one lucky trial does not put a speaker first."""
    from ...analysis.pooling import rank_speakers
    from ...analysis.shared_speakers import codes, crossed

    def rank(part: Part) -> pl.DataFrame:
        speaker = crossed(codes(part.rows["corpus"]), codes(part.rows["speaker"]))
        ranked = rank_speakers(part.rows.with_columns(speaker=speaker))
        names = part.rows.select("corpus", "speaker").unique().sort("corpus", "speaker")
        return names[ranked["speaker"]].hstack(ranked.drop("speaker"))

    scope = Scope(snapshot, study, task, subset, group_by)
    columns = f"d.corpus, d.speaker, d.correct, {_OUTCOMES[choose('measure', measure, _OUTCOMES)]} AS value"
    return scope.tabulate(
        RANKING, (measure,), lambda: scope.split(scope.read(columns, by_speaker=True), measure=measure), rank
    )
