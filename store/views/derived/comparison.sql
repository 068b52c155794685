/*
[derived.comparison]
stored = "trials"
*/
-- What a decision is about: a pair trial, a lineup, or one pair of the recordings in a sort.
-- A point pools the two orders of a pair, and a pair's appearances in different sorts.
WITH listed AS (
    SELECT id AS comparison_id, id AS trial_id, a_id, b_id
    FROM raw.trial
    WHERE task <> 'sort'
    UNION ALL
    SELECT -(t.id * 1000000 + x.position * 1000 + y.position), t.id, x.utterance_id, y.utterance_id
    FROM raw.trial AS t
    JOIN raw.trial_item AS x ON x.trial_id = t.id
    JOIN raw.trial_item AS y ON y.trial_id = t.id AND y.position > x.position
    WHERE t.task = 'sort'
),
lineup AS (
    SELECT
        t.id AS trial_id,
        list(i.position ORDER BY i.position) FILTER (voice.speaker_id = probe.speaker_id) AS positions,
        count(voice.speaker_id = probe.speaker_id) = count(*) AS all_known
    FROM raw.trial AS t
    JOIN raw.utterance AS probe ON probe.id = t.a_id
    JOIN raw.trial_item AS i ON i.trial_id = t.id
    JOIN raw.utterance AS voice ON voice.id = i.utterance_id
    GROUP BY t.id
),
judged AS (
    SELECT
        s.name AS study, t.study_id, t.task, c.comparison_id, c.trial_id, t.key AS trial, c.a_id, c.b_id,
        a.speaker_id AS speaker_a_id, b.speaker_id AS speaker_b_id, t.target_id,
        t.condition AS stated_condition, t.item, t.lineup_size,
        coalesce(l.positions, CASE WHEN t.target_position > 0 THEN [t.target_position] END) AS target_positions,
        CASE
            WHEN t.task <> 'lineup' THEN coalesce(a.speaker_id = b.speaker_id, t.truth = 'same')
            WHEN l.positions IS NOT NULL THEN true
            WHEN l.all_known THEN false
            ELSE coalesce(t.target_position > 0, t.truth = 'same')
        END AS is_target
    FROM listed AS c
    JOIN raw.trial AS t ON t.id = c.trial_id
    JOIN raw.study AS s ON s.id = t.study_id
    LEFT JOIN raw.utterance AS a ON a.id = c.a_id
    LEFT JOIN raw.utterance AS b ON b.id = c.b_id
    LEFT JOIN lineup AS l ON l.trial_id = c.trial_id
),
point AS (
    SELECT
        study, task, stated_condition, least(a_id, b_id) AS low, greatest(a_id, b_id) AS high,
        min(comparison_id) AS point_id
    FROM judged
    WHERE b_id IS NOT NULL
    GROUP BY ALL
),
item AS (
    SELECT study_id, item, min(id) AS item_id FROM raw.trial WHERE item IS NOT NULL GROUP BY ALL
)
SELECT
    c.* EXCLUDE (stated_condition),
    truth_word(c.is_target) AS truth,
    coalesce(c.stated_condition, truth_word(c.is_target)) AS condition,
    coalesce(p.point_id, c.comparison_id) AS point_id,
    coalesce(i.item_id, CASE WHEN c.task = 'same_different' THEN p.point_id END, c.trial_id) AS item_id
FROM judged AS c
LEFT JOIN point AS p
    ON p.study = c.study AND p.task = c.task AND p.stated_condition IS NOT DISTINCT FROM c.stated_condition
    AND p.low = least(c.a_id, c.b_id) AND p.high = greatest(c.a_id, c.b_id)
LEFT JOIN item AS i ON i.study_id = c.study_id AND i.item = c.item
