"""Listening studies: trials, listeners and what they answered."""

import sqlalchemy as sa

from .base import attributes, check, entity, finite, flag, integer, number, one_of, reference, text

TASKS = ("same_different", "lineup", "sort")

study = entity(
    "study",
    text("name"),
    number("confidence_min", optional=True),
    number("confidence_max", optional=True),
    number("rating_min", optional=True),
    number("rating_max", optional=True),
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


# A pair's stimuli are `a` and `b`, and a lineup's probe is `a`. Lineup voices and sorted recordings
# are trial items. `stimuli` spells the utterance ids as one text, and is empty where they are unknown.
# `truth` and `target_position` are stored only where the speakers do not give them.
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
    one_of("task", TASKS),
    one_of("truth", ("same", "different")),
    check("identified", "key IS NOT NULL OR stimuli <> ''"),
    check("pair", "task <> 'same_different' OR (a_id IS NULL) = (b_id IS NULL)"),
    check("lineup", "(task = 'lineup') = (lineup_size IS NOT NULL) AND lineup_size > 0"),
    check("target_position", "target_position BETWEEN 0 AND lineup_size"),
    sa.Index(None, "study_id", "stimuli"),
    _unique_trials("key", ("key", "task"), "key IS NOT NULL AND task <> 'sort'"),
    _unique_trials("sort", ("key", "stimuli"), "key IS NOT NULL AND task = 'sort'"),
    _unique_trials("plain", ("stimuli", "task"), "key IS NULL AND condition IS NULL"),
    _unique_trials("condition", ("stimuli", "task", "condition"), "key IS NULL AND condition IS NOT NULL"),
)
trial_attribute = attributes("trial")

trial_item = entity(
    "trial_item",
    reference("trial_id", "trial"),
    integer("position"),
    reference("utterance_id", "utterance"),
    check("position", "position BETWEEN 1 AND 999"),
    key=("trial_id", "position"),
)

listener = entity("listener", reference("study_id", "study"), text("key"), key=("study_id", "key"))
listener_attribute = attributes("listener")

# A log, so that lifting an exclusion loses nothing: the latest row for a listener and task holds.
exclusion = entity(
    "exclusion",
    reference("listener_id", "listener"),
    text("task"),
    flag("excluded"),
    text("reason", optional=True),
    one_of("task", TASKS),
    check("explained", "NOT excluded OR reason IS NOT NULL"),
)

# `answer` is a same/different decision, and `choice` a lineup position, with 0 for "absent".
# A sort's answer is its placements. An unnamed sitting is the empty text.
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
    one_of("answer", ("same", "different")),
    check("one_answer", "answer IS NULL OR choice IS NULL"),
    check("counts", "occurrence > 0 AND choice >= 0 AND listens >= 0"),
    check("time", "rt_ms BETWEEN 0 AND 1e308"),
    finite("rating"),
    finite("confidence"),
    key=("listener_id", "trial_id", "sitting", "occurrence"),
)

# A recording that the listener left unplaced has no group.
placement = entity(
    "placement",
    reference("response_id", "response"),
    reference("utterance_id", "utterance"),
    text("group_label", optional=True),
    key=("response_id", "utterance_id"),
)
