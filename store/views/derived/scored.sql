-- Every response, and every pair of a sort, marked right or wrong. Exclusions are not yet applied.
-- `chance` is how often a guess would be right. In a sort, it follows from the listener's group sizes.
WITH answered AS (
    SELECT
        c.*, r.id AS response_id, r.listener_id, r.sitting, r.choice, r.rating, r.confidence, r.rt_ms, r.listens,
        s.confidence_min,
        coalesce(
            r.answer = 'same', r.choice > 0, nullif(sign(r.rating - (s.rating_min + s.rating_max) / 2), 0) > 0
        ) AS said_same,
        r.reason,
        1e0 / coalesce(c.lineup_size + 1, 2) AS chance
    FROM raw.response AS r
    JOIN derived.comparison AS c ON c.comparison_id = r.trial_id
    JOIN raw.study AS s ON s.id = c.study_id
    UNION ALL
    SELECT
        c.*, r.id, r.listener_id, r.sitting, NULL, NULL, r.confidence, r.rt_ms, r.listens,
        s.confidence_min,
        a.group_label = b.group_label,
        CASE WHEN a.group_label IS NULL OR b.group_label IS NULL THEN coalesce(r.reason, 'unplaced') END,
        abs(
            CAST(NOT c.is_target AS INTEGER)
            - avg(CAST(a.group_label = b.group_label AS INTEGER)) OVER (PARTITION BY c.study, c.task, r.id)
        )
    FROM raw.response AS r
    JOIN derived.comparison AS c ON c.trial_id = r.trial_id AND c.task = 'sort'
    JOIN raw.study AS s ON s.id = c.study_id
    LEFT JOIN raw.placement AS a ON a.response_id = r.id AND a.utterance_id = c.a_id
    LEFT JOIN raw.placement AS b ON b.response_id = r.id AND b.utterance_id = c.b_id
)
SELECT
    *,
    CASE
        WHEN choice > 0 AND is_target THEN list_contains(target_positions, choice)
        ELSE said_same = is_target
    END AS correct,
    -- Adding zero turns the -0 of an unsure "different" into 0.
    (confidence - confidence_min) * (2 * CAST(said_same AS INTEGER) - 1) + 0e0 AS similarity
FROM answered
