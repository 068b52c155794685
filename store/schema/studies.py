"""Listening studies: trials, listeners and what they answered."""

import sqlalchemy as sa

from ..tasks import TASKS
from .base import attributes, check, entity, finite, flag, integer, number, one_of, reference, text

QUESTIONS = ("identity", "likeness")
TRUTHS = ("same", "different", "spoof")

# `question` is what listeners were asked, where a trial does not say. NULL stands for identity.
study = entity(
    "study",
    text("name"),
    number("confidence_min", optional=True),
    number("confidence_max", optional=True),
    number("rating_min", optional=True),
    number("rating_max", optional=True),
    text("question", optional=True),
    one_of("question", QUESTIONS),
    check("confidence_scale", "confidence_min < confidence_max"),
    check("rating_scale", "rating_min < rating_max"),
    key=("name",),
)

study_corpus = entity(
    "study_corpus",
    reference("study_id", "study"),
    reference("corpus_id", "corpus"),
    key=("study_id", "corpus_id"),
)

# How the study is presented in browsers, as JSON with every setting filled in. Each listener has one version.
# `recruiting` is apart, since it can change within a version, and its completion codes are never exported.
protocol = entity(
    "protocol",
    reference("study_id", "study"),
    integer("version"),
    text("settings"),
    text("recruiting", optional=True),
    key=("study_id", "version"),
    published=False,
)

# The folders that a study's tables put before an utterance's key, so that clean/a in one file and noisy/a
# in another are not taken for one recording.
stimulus_folder = entity(
    "stimulus_folder",
    reference("study_id", "study"),
    reference("utterance_id", "utterance"),
    text("folder"),
    key=("study_id", "utterance_id"),
    published=False,
)

# The columns that say which trial this is.
TRIAL_IDENTITY = ("key", "stimuli", "a_id", "b_id", "condition", "lineup_size")


def _unique_trials(name: str, columns: tuple[str, ...], where: str) -> sa.Index:
    condition = sa.text(where)
    return sa.Index(
        f"uq_trial_{name}",
        "study_id",
        *columns,
        unique=True,
        sqlite_where=condition,
        postgresql_where=condition,
    )


# A pair's stimuli are `a` and `b`, and a lineup's probe is `a`. Other tasks' recordings
# are trial items. `stimuli` spells the utterance ids as one text, and is empty where they are unknown.
# `truth` and `target_position` are stored only where the speakers do not give them, or for a spoof.
# `suspect_position` is that of the innocent suspect in a lineup without the target.
# `declared` says that a trials table or a design listed the trial, and not only a response.
trial = entity(
    "trial",
    reference("study_id", "study"),
    text("task"),
    text("key", optional=True),
    text("stimuli", private=True),
    reference("a_id", "utterance", optional=True),
    reference("b_id", "utterance", optional=True),
    text("condition", optional=True),
    text("item", optional=True),
    reference("target_id", "speaker", optional=True),
    text("truth", optional=True),
    integer("lineup_size", optional=True),
    integer("target_position", optional=True),
    flag("declared"),
    text("question", optional=True),
    integer("suspect_position", optional=True),
    one_of("task", list(TASKS)),
    one_of("truth", TRUTHS),
    one_of("question", QUESTIONS),
    check("identified", "key IS NOT NULL OR stimuli <> ''"),
    check("pair", "task <> 'same_different' OR (a_id IS NULL) = (b_id IS NULL)"),
    check("lineup", "(task = 'lineup') = (lineup_size IS NOT NULL) AND lineup_size > 0"),
    check("target_position", "target_position BETWEEN 0 AND lineup_size"),
    check("suspect_position", "suspect_position BETWEEN 1 AND lineup_size"),
    # Only the first begins with the study, so that a study's trials are read in the order stored.
    sa.Index(None, "study_id"),
    sa.Index(None, "stimuli", "study_id"),
    _unique_trials("key", ("key", "task"), "key IS NOT NULL AND task <> 'sort'"),
    _unique_trials("sort", ("key", "stimuli"), "key IS NOT NULL AND task = 'sort'"),
)
trial_attribute = attributes("trial")

trial_item = entity(
    "trial_item",
    reference("trial_id", "trial"),
    integer("position"),
    reference("utterance_id", "utterance"),
    check("position", "position BETWEEN 1 AND 999"),
    key=("trial_id", "position"),
    part_of="trial_id",
)

listener = entity("listener", reference("study_id", "study"), text("key"), key=("study_id", "key"))
listener_attribute = attributes("listener")

# An `exclude --where`, which covers whoever passes its filters, now or later. `filters` is a JSON list.
# This too is a log, in which a row without a reason lifts.
exclusion_rule = entity(
    "exclusion_rule",
    reference("study_id", "study"),
    text("filters"),
    text("task", optional=True),
    text("reason", optional=True),
    one_of("task", list(TASKS)),
)

# A log, so that lifting an exclusion loses nothing: the latest row that covers a listener and task holds.
# A row without a task covers every task, even those of later releases.
exclusion = entity(
    "exclusion",
    reference("listener_id", "listener"),
    text("task", optional=True),
    flag("excluded"),
    text("reason", optional=True),
    one_of("task", list(TASKS)),
    check("explained", "NOT excluded OR reason IS NOT NULL"),
)

# `answer` is a same/different decision, and `choice` a voice's position, with 0 for "absent".
# A sort's answer is its placements. An unnamed sitting is the empty text.
# `trial_number` is the place in the listener's running order. `answered_at` is ISO 8601: in UTC, or without
# an offset where the zone is unknown.
response = entity(
    "response",
    reference("listener_id", "listener"),
    reference("trial_id", "trial"),
    text("sitting"),
    integer("occurrence"),
    text("answer", optional=True),
    integer("choice", optional=True),
    number("rating", optional=True),
    number("confidence", optional=True),
    number("rt_ms", optional=True),
    integer("listens", optional=True),
    text("reason", optional=True),
    integer("trial_number", optional=True),
    text("answered_at", optional=True),
    one_of("answer", ("same", "different")),
    check("one_answer", "answer IS NULL OR choice IS NULL"),
    check("counts", "occurrence > 0 AND choice >= 0 AND listens >= 0"),
    check("time", "rt_ms BETWEEN 0 AND 1e308"),
    check("trial_number", "trial_number >= 0"),
    finite("rating"),
    finite("confidence"),
    key=("listener_id", "trial_id", "sitting", "occurrence"),
)
response_attribute = attributes("response")

# How often one recording was played. A pair's are at 1 and 2. A lineup's probe is at 0, before its voices.
listen = entity(
    "listen",
    reference("response_id", "response"),
    integer("position"),
    integer("count"),
    check("counts", "position >= 0 AND count >= 0"),
    key=("response_id", "position"),
)

# A recording that the listener left unplaced has no group.
placement = entity(
    "placement",
    reference("response_id", "response"),
    reference("utterance_id", "utterance"),
    text("group_label", optional=True),
    integer("listens", optional=True),
    check("listens", "listens >= 0"),
    key=("response_id", "utterance_id"),
)
