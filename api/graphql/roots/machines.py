"""Root fields for a system's curves and errors."""

from typing import Annotated, Any

import polars as pl
import strawberry

from ....analysis.detection import P_TARGET
from ... import machines
from ..rows import row_type, rows

Study = Annotated[str, strawberry.argument(description="The study's name.")]
System = Annotated[str | None, strawberry.argument(description="One system. Default: all the study's.")]
Points = Annotated[int, strawberry.argument(description="The most points for each system, up to 10,000.")]
Threshold = Annotated[
    float | None,
    strawberry.argument(
        description="The score from which a pair is accepted. Default: that of equal errors."
    ),
]

_KEYS = {"study": "text!: The study's name.", "system": "text!: The system's name."}
_COUNTS = {
    "targets": "int!: Scored same-speaker pairs.",
    "nontargets": "int!: Scored different-speaker pairs.",
}
_METRICS = {
    "eer": "float: The equal error rate, interpolated on the ROC.",
    "eer_hull": "float: The equal error rate on the ROC's convex hull.",
    "min_dcf": "float: The least normalised detection cost.",
    "cllr": "float: The log-likelihood-ratio cost, in bits. Only for a system on the `llr` scale.",
    "min_cllr": "float: That cost after ideal calibration.",
}
_ERRORS = {
    "threshold": "float: The score from which a pair is accepted.",
    "misses": "int: Same-speaker pairs that were rejected.",
    "false_alarms": "int: Different-speaker pairs that were accepted.",
    "miss_rate": "float: Misses over targets.",
    "false_alarm_rate": "float: False alarms over non-targets.",
}

DetectionMetrics = row_type(
    "DetectionMetrics",
    "A system's metrics at a chosen prior.",
    **_KEYS | _COUNTS | _METRICS,
    p_target="float!: The prior of a target trial, for `minDcf`.",
    threshold="float: The score at which the two error rates are nearest each other.",
)
DetPoint = row_type(
    "DetPoint",
    "A point of a system's DET curve.",
    **_KEYS,
    threshold="float: The score from which a pair is accepted. Null where none is.",
    false_alarm_rate="float!: The share of different-speaker pairs accepted.",
    miss_rate="float!: The share of same-speaker pairs rejected.",
)
TippettPoint = row_type(
    "TippettPoint",
    "A point of a system's Tippett plot.",
    **_KEYS,
    score="float!: A score, on the system's own scale.",
    log10_lr="float: That score as a base-10 log likelihood ratio. Only for a system on the `llr` scale.",
    same_share="float!: The share of same-speaker pairs that are at least this alike.",
    different_share="float!: The share of different-speaker pairs that are.",
)
SpeakerErrorRates = row_type(
    "SpeakerErrorRates",
    "A system's errors on the pairs that hold one speaker.",
    **_KEYS | _COUNTS | _ERRORS,
    corpus="text!: The corpus's name.",
    speaker="text!: The speaker's key.",
    sex="text: The speaker's sex.",
    target_mean="float: Their mean same-speaker score.",
    nontarget_mean="float: Their mean different-speaker score.",
    animal="text: `dove`, `chameleon`, `phantom` or `worm`, for a speaker in an outer quarter on both means.",
)
GroupErrorRates = row_type(
    "GroupErrorRates",
    "A system's errors on the pairs whose speakers are both in one group.",
    **_KEYS | _COUNTS | _ERRORS | _METRICS,
    group="text!: The value that the speakers share.",
)
SpeakerPairScore = row_type(
    "SpeakerPairScore",
    "A system's mean score for two speakers, or for one against themselves.",
    **_KEYS,
    corpus_a="text!: The first speaker's corpus.",
    speaker_a="text!: The first speaker's key.",
    corpus_b="text!: The second speaker's corpus.",
    speaker_b="text!: The second speaker's key.",
    pairs="int!: The scored pairs of their utterances.",
    score="float!: The mean score, on the system's own scale.",
)


def spent_rows(info: strawberry.Info, frame: pl.DataFrame) -> Any:
    """A frame's rows, counted against the request's limit."""
    info.context.spend(frame.height)
    return rows(frame)


@strawberry.type
class Query:
    @strawberry.field(graphql_type=list[DetectionMetrics], description="EER, minDCF at any prior, and Cllr.")
    def detection_metrics(
        self,
        info: strawberry.Info,
        study: Study,
        system: System = None,
        p_target: Annotated[
            float, strawberry.argument(description="The prior of a target trial.")
        ] = P_TARGET,
    ) -> Any:
        return spent_rows(
            info, machines.detection_metrics(info.context.snapshot, study, system, p_target=p_target)
        )

    @strawberry.field(graphql_type=list[DetPoint], description="Points of each system's DET curve.")
    def det_points(
        self, info: strawberry.Info, study: Study, system: System = None, points: Points = 200
    ) -> Any:
        return spent_rows(info, machines.det_points(info.context.snapshot, study, system, points=points))

    @strawberry.field(graphql_type=list[TippettPoint], description="Points of each system's Tippett plot.")
    def tippett_points(
        self, info: strawberry.Info, study: Study, system: System = None, points: Points = 200
    ) -> Any:
        return spent_rows(info, machines.tippett_points(info.context.snapshot, study, system, points=points))

    @strawberry.field(
        graphql_type=list[SpeakerErrorRates], description="Each speaker's errors and mean scores."
    )
    def speaker_error_rates(
        self, info: strawberry.Info, study: Study, system: System = None, threshold: Threshold = None
    ) -> Any:
        frame = machines.speaker_error_rates(info.context.snapshot, study, system, threshold=threshold)
        return spent_rows(info, frame)

    @strawberry.field(graphql_type=list[GroupErrorRates], description="Errors within each group of speakers.")
    def group_error_rates(
        self,
        info: strawberry.Info,
        study: Study,
        system: System = None,
        by: Annotated[
            str,
            strawberry.argument(description="`sex`, `variety`, `age_band`, `corpus` or a speaker attribute."),
        ] = "sex",
        threshold: Threshold = None,
    ) -> Any:
        frame = machines.group_error_rates(info.context.snapshot, study, system, by=by, threshold=threshold)
        return spent_rows(info, frame)

    @strawberry.field(graphql_type=list[SpeakerPairScore], description="Mean scores by pair of speakers.")
    def speaker_pair_scores(
        self,
        info: strawberry.Info,
        study: Study,
        system: System = None,
        speakers: Annotated[list[str] | None, strawberry.argument(description="Only these speakers.")] = None,
        first: Annotated[int, strawberry.argument(description="How many, from the most alike.")] = 1000,
    ) -> Any:
        frame = machines.speaker_pair_scores(
            info.context.snapshot, study, system, speakers=speakers, first=first
        )
        return spent_rows(info, frame)
