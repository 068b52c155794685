/* inputs.trial = "*" */
-- The target is the third voice where exactly two share a speaker. Where the speakers leave that open, the stated one holds.
-- The orders of one triplet are one point, and one item.
SELECT
    *, id AS comparison_id, true AS pair_is_item,
    CASE WHEN odd IS NOT NULL THEN [odd] END AS target_positions,
    CASE WHEN odd IS NOT NULL THEN true END AS has_target,
    min(id) OVER (PARTITION BY study_id, condition, coalesce(voices, [-id])) AS same_as
FROM (
    SELECT
        t.*, heard.voices,
        CASE
            WHEN a = b AND b <> c THEN 3
            WHEN a = c AND b <> c THEN 2
            WHEN b = c AND a <> b THEN 1
            WHEN a IS NULL OR b IS NULL OR c IS NULL THEN t.target_position
        END AS odd
    FROM $trial AS t
    LEFT JOIN (
        SELECT
            i.trial_id, list_sort(list(u.id)) AS voices,
            max(u.speaker_id) FILTER (i.position = 1) AS a,
            max(u.speaker_id) FILTER (i.position = 2) AS b,
            max(u.speaker_id) FILTER (i.position = 3) AS c
        FROM $trial AS t
        JOIN raw.trial_item AS i ON i.trial_id = t.id
        JOIN raw.utterance AS u ON u.id = i.utterance_id
        WHERE t.task = 'odd_one_out'
        GROUP BY i.trial_id
    ) AS heard ON heard.trial_id = t.id
    WHERE t.task = 'odd_one_out'
)
