"""Whom a system gets wrong: its errors by speaker and by group, and its scores by pair of speakers."""

from dataclasses import asdict
from typing import Annotated

import polars as pl

from ...analysis.detection import evaluate
from ...store.errors import unknown
from ...store.quoting import literal
from ...store.snapshot.derive import RATIO_SCALES
from ...store.snapshot.fields import SPEAKER_COLUMNS
from .. import deadline
from ..analyses.scope import Study
from ..declared import RowType
from ..questions import Texts, listed
from ..snapshot import Snapshot
from .curves import METRIC_TYPES, METRICS
from .scored import (
    COUNTS,
    KEYS,
    Asked,
    GroupBy,
    ScoredPairs,
    Subset,
    System,
    Threshold,
    require_within,
)

MOST_PAIRS = 10_000
GROUPINGS = "`sex`, `variety`, `age`, `age_band`, `corpus` or an attribute"

_ERRORS = {
    "threshold": "float: The score from which a pair is accepted.",
    "misses": "int: Same-speaker pairs that were rejected.",
    "false_alarms": "int: Different-speaker pairs that were accepted.",
    "miss_rate": "float: Misses over targets.",
    "false_alarm_rate": "float: False alarms over non-targets.",
    "spoof_accept_rate": "float: The share of spoofs that were accepted.",
}
OF_SPEAKER = RowType(
    "SpeakerErrorRates",
    "A system's errors on the pairs that hold one speaker.",
    **KEYS | COUNTS | _ERRORS,
    corpus="text!: The corpus's name.",
    speaker="text!: The speaker's key.",
    sex="text: The speaker's sex.",
    target_mean="float: Their mean same-speaker score.",
    nontarget_mean="float: Their mean different-speaker score.",
    animal="text: For a speaker in an outer quarter on both means. One most like themselves is a `dove` if "
    "least like others, and a `chameleon` if most. One least like themselves is a `phantom` or a `worm`.",
)
OF_GROUP = RowType(
    "GroupErrorRates",
    "A system's errors on the pairs whose speakers are both in one group.",
    **KEYS | COUNTS | _ERRORS | METRICS,
    group="text!: The value that the speakers share.",
)
PAIR_SCORE = RowType(
    "SpeakerPairScore",
    "A system's mean score for two speakers, or for one against themselves.",
    **KEYS,
    corpus_a="text!: The first speaker's corpus.",
    speaker_a="text!: The first speaker's key.",
    corpus_b="text!: The second speaker's corpus.",
    speaker_b="text!: The second speaker's key.",
    pairs="int!: The scored pairs of their utterances.",
    score="float!: The mean score, on the system's own scale.",
)


def speaker_error_rates(
    snapshot: Snapshot,
    study: Study,
    system: System = None,
    *,
    threshold: Threshold = None,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> Annotated[pl.DataFrame, OF_SPEAKER]:
    """Each speaker's errors and mean scores. A pair counts for both its speakers, a spoof for the first.

    In the biometric zoo, a `dove` is very like themselves and unlike others, a `chameleon` is like both, a
    `phantom` like neither, and a `worm` unlike themselves and like others. A mean on the scale `lr` is
    geometric.
    """

    def answer(pairs: ScoredPairs) -> pl.DataFrame:
        rows = snapshot.frame(
            f"""WITH pair AS ({pairs.sql}), owned AS (
                SELECT speaker_a_id AS speaker_id, turned, likeness, is_target FROM pair
                UNION ALL
                SELECT speaker_b_id, turned, likeness, is_target FROM pair
                WHERE speaker_b_id IS DISTINCT FROM speaker_a_id AND is_target IS NOT NULL
            )
            SELECT s.corpus, s.speaker, s.sex, e.* EXCLUDE (speaker_id)
            FROM (
                SELECT speaker_id, {_errors(pairs, threshold)},
                    avg(likeness) FILTER (is_target) AS target_mean,
                    avg(likeness) FILTER (NOT is_target) AS nontarget_mean
                FROM owned GROUP BY speaker_id
            ) AS e JOIN speakers AS s USING (speaker_id)
            ORDER BY s.corpus, s.speaker"""
        )
        return rows.with_columns(pairs.mean_score(pl.col("target_mean", "nontarget_mean")), animal=_animal())

    return Asked(snapshot, study, system, subset, group_by).tabulate(
        ("speaker error rates", threshold), answer
    )


def group_error_rates(
    snapshot: Snapshot,
    study: Study,
    system: System = None,
    *,
    by: Annotated[str, f"The speakers' {GROUPINGS}."] = "sex",
    threshold: Threshold = None,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> Annotated[pl.DataFrame, OF_GROUP]:
    """For each group of speakers, their own EER, and their errors at the whole study's threshold."""

    def answer(pairs: ScoredPairs) -> pl.DataFrame:
        within = within_groups(pairs, by)
        rows = snapshot.frame(
            f'SELECT "group", {_errors(pairs, threshold)} FROM ({within}) GROUP BY 1 ORDER BY 1'
        )
        genuine = snapshot.frame(f'SELECT "group", likeness, is_target FROM ({within})').drop_nulls()
        groups, metrics = genuine.partition_by("group", as_dict=True), []
        for group in rows["group"]:
            deadline.check()
            own = groups.get((group,), genuine.clear())
            metrics.append(
                asdict(evaluate(own["likeness"], own["is_target"], llr=pairs.scale in RATIO_SCALES))
            )
        return rows.hstack(pl.DataFrame(metrics, schema=METRIC_TYPES).drop("targets", "nontargets"))

    return Asked(snapshot, study, system, subset, group_by).tabulate(
        ("group error rates", by, threshold), answer
    )


def within_groups(pairs: ScoredPairs, by: str) -> str:
    """The SQL of the pairs whose speakers share a `group`. Raises UserError for an unknown attribute."""
    columns = ("corpus", *SPEAKER_COLUMNS)
    attributes = pairs.snapshot.cached_frame("SELECT DISTINCT name FROM raw.speaker_attribute")["name"]
    if by not in (known := [*columns, *attributes]):
        raise unknown("speaker attribute", by, known)
    value = by if by in columns else f"attributes[{literal(by)}]"
    return f"""WITH member AS (SELECT speaker_id, CAST({value} AS VARCHAR) AS "group" FROM speakers)
        SELECT a."group", p.* FROM ({pairs.sql}) AS p
        JOIN member AS a ON a.speaker_id = p.speaker_a_id
        JOIN member AS b ON b.speaker_id = p.speaker_b_id AND b."group" = a."group" """


def speaker_pair_scores(
    snapshot: Snapshot,
    study: Study,
    system: System = None,
    *,
    speakers: Annotated[Texts, "Only the pairs within these speakers."] = None,
    first: Annotated[int, "How many, from the most alike."] = 1000,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> Annotated[pl.DataFrame, PAIR_SCORE]:
    """The mean score of each pair of speakers that a study compares, for a heat map."""
    speakers = listed(speakers)
    require_within("first", first, 1, MOST_PAIRS)
    known = snapshot.cached_frame("SELECT DISTINCT speaker FROM speakers")["speaker"]
    if strangers := sorted(set(speakers).difference(known)):
        raise unknown("speaker", strangers[0], known)
    among = f"speaker IN ({', '.join(map(literal, speakers))})" if speakers else "true"

    def answer(pairs: ScoredPairs) -> pl.DataFrame:
        return snapshot.frame(
            f"""WITH chosen AS (SELECT speaker_id, corpus, speaker FROM speakers WHERE {among})
            SELECT a.corpus AS corpus_a, a.speaker AS speaker_a, b.corpus AS corpus_b, b.speaker AS speaker_b,
                p.pairs, p.likeness AS score
            FROM (
                SELECT least(speaker_a_id, speaker_b_id) AS a_id,
                    greatest(speaker_a_id, speaker_b_id) AS b_id,
                    count(*) AS pairs, avg(likeness) AS likeness
                FROM ({pairs.sql})
                WHERE speaker_a_id IS NOT NULL AND speaker_b_id IS NOT NULL AND is_target IS NOT NULL
                GROUP BY 1, 2
            ) AS p JOIN chosen AS a ON a.speaker_id = p.a_id JOIN chosen AS b ON b.speaker_id = p.b_id
            ORDER BY p.likeness DESC, p.a_id, p.b_id LIMIT {first}"""
        ).with_columns(pairs.mean_score(pl.col("score")))

    return Asked(snapshot, study, system, subset, group_by).tabulate(
        ("speaker pair scores", among, first), answer
    )


def _errors(pairs: ScoredPairs, stated: float | None) -> str:
    """Aggregates of a set of pairs. Where there is no threshold, the errors are NULL."""
    turned = pairs.whole_study.threshold(stated)
    threshold = f"CAST({'NULL' if turned is None else literal(repr(float(turned)))} AS DOUBLE)"
    return f"""{threshold} * {pairs.sign} AS threshold,
        count(*) FILTER (is_target) AS targets, count(*) FILTER (NOT is_target) AS nontargets,
        CAST(sum(CAST(turned < {threshold} AS INTEGER) * CAST(is_target AS INTEGER)) AS BIGINT) AS misses,
        CAST(sum(CAST(turned >= {threshold} AS INTEGER) * CAST(NOT is_target AS INTEGER)) AS BIGINT)
            AS false_alarms,
        rate(misses, targets) AS miss_rate, rate(false_alarms, nontargets) AS false_alarm_rate,
        count(*) FILTER (is_target IS NULL) AS spoofs,
        avg(CAST(turned >= {threshold} AS INTEGER)) FILTER (is_target IS NULL) AS spoof_accept_rate"""


def _animal() -> pl.Expr:
    """The biometric zoo: speakers in an outer quarter on both their same- and different-speaker means."""
    (low_own, high_own), (low_others, high_others) = (
        (mean < mean.quantile(0.25, "linear"), mean > mean.quantile(0.75, "linear"))
        for mean in (pl.col("target_mean"), pl.col("nontarget_mean"))
    )
    animals = {
        "dove": high_own & low_others,
        "chameleon": high_own & high_others,
        "phantom": low_own & low_others,
        "worm": low_own & high_others,
    }
    return pl.coalesce(pl.when(fits).then(pl.lit(animal)) for animal, fits in animals.items())
