/*
about = """All tasks as scored rows: one for each response, or for each pair of recordings in a sort. \
Every listener statistic is an aggregate of these. Rows of excluded listeners have no values."""
keys = ["study", "task", "listener", "trial", "condition", "item"]
order = ["response_id", "comparison_id"]
shared = ["sitting", "truth", "decision", "confidence", "response_id", "trial_id", "target_position", "trial_number", "answered_at"]

[columns]
is_target = "bool: Whether the speakers are the same, or the target is in the lineup."
said_same = "bool: Whether the listener said same, picked a voice, or grouped the pair."
choice = "int: The position picked in a lineup, with 0 for absent."
outcome = "text: `hit`, `miss`, `false_alarm` or `correct_rejection`; a lineup has `foil_pick` and `false_pick`."
correct = "bool: Whether the decision was right. NULL without a decision or a truth."
chance = "float: How often a guess would be right."
answered = "bool!: Whether a listener who is not excluded gave a decision or a rating."
rating = "float: The likeness rating, on the study's scale."
similarity = "float: Confidence above the scale's minimum, positive for same and negative for different."
rt_ms = "float: The response time, in milliseconds."
listens = "int: How often the stimuli were played."
reason = "text: Why there is no decision."
excluded = "bool!: Whether the listener is excluded from this task."
lineup_size = "int: The number of voices in the lineup."
listener_id = "id!: The listener's number in this store."
comparison_id = "id!: The trial's number or, in a sort, a number for the pair within the trial."
point_id = "id!: Shared by the two orders of a pair, and by a pair's appearances in different sorts."
item_id = "id!: The unit for resampling: the stated item, else the pair in either order, else the trial."
*/
WITH flagged AS (
    SELECT
        d.*, l.key AS listener, x.listener_id IS NOT NULL AS excluded,
        x.listener_id IS NULL AND (d.said_same IS NOT NULL OR d.rating IS NOT NULL) AS answered
    FROM derived.scored AS d
    JOIN raw.listener AS l ON l.id = d.listener_id
    LEFT JOIN derived.exclusion AS x ON x.listener_id = d.listener_id AND x.task = d.task
)
SELECT * REPLACE (
    nullif(sitting, '') AS sitting,
    CASE WHEN answered THEN said_same END AS said_same,
    CASE WHEN answered THEN decision END AS decision,
    CASE WHEN answered THEN choice END AS choice,
    CASE WHEN answered THEN correct END AS correct,
    CASE WHEN answered THEN outcome END AS outcome,
    CASE WHEN answered AND correct IS NOT NULL THEN chance END AS chance,
    CASE WHEN answered THEN confidence END AS confidence,
    CASE WHEN answered THEN rating END AS rating,
    CASE WHEN answered THEN similarity END AS similarity,
    CASE WHEN answered THEN rt_ms END AS rt_ms,
    CASE WHEN answered THEN listens END AS listens,
    CASE
        WHEN excluded OR said_same IS NOT NULL THEN NULL
        WHEN answered THEN 'midpoint'
        ELSE coalesce(reason, 'no answer')
    END AS reason
)
FROM flagged
