/* stored = "trials" */
-- What a decision is about: a pair trial, a lineup, or one pair of the recordings in a sort.
-- A point pools the two orders of a pair, and a pair's appearances in different sorts.
WITH trial AS NOT MATERIALIZED (
    SELECT * FROM raw.trial WHERE study_id IN ($studies)
),
listed AS NOT MATERIALIZED (
    SELECT id AS comparison_id, *
    FROM trial
    WHERE task <> 'sort'
    UNION ALL
    SELECT
        -(t.id * 1000000 + x.position * 1000 + y.position),
        t.* REPLACE (x.utterance_id AS a_id, y.utterance_id AS b_id)
    FROM trial AS t
    JOIN raw.trial_item AS x ON x.trial_id = t.id
    JOIN raw.trial_item AS y ON y.trial_id = t.id AND y.position > x.position
    WHERE t.task = 'sort'
),
lineup AS (
    SELECT
        t.id AS trial_id,
        list(i.position ORDER BY i.position) FILTER (voice.speaker_id = probe.speaker_id) AS positions,
        count(voice.speaker_id = probe.speaker_id) = count(*) AS all_known
    FROM trial AS t
    JOIN raw.utterance AS probe ON probe.id = t.a_id
    JOIN raw.trial_item AS i ON i.trial_id = t.id
    JOIN raw.utterance AS voice ON voice.id = i.utterance_id
    WHERE t.task = 'lineup'
    GROUP BY t.id
),
pooled AS (
    SELECT
        study_id, task = 'sort' AS sorted, condition, least(a_id, b_id) AS low, greatest(a_id, b_id) AS high,
        min(comparison_id) AS point_id
    FROM listed
    WHERE b_id IS NOT NULL
    GROUP BY ALL
    HAVING count(*) > 1
),
item AS (
    SELECT study_id, item, min(id) AS item_id FROM trial WHERE item IS NOT NULL GROUP BY ALL
),
judged AS (
    SELECT
        s.name AS study, t.study_id, t.task, t.comparison_id, t.id AS trial_id, t.key AS trial, t.a_id, t.b_id,
        a.speaker_id AS speaker_a_id, b.speaker_id AS speaker_b_id, t.target_id,
        t.condition, t.item, t.lineup_size,
        coalesce(l.positions, CASE WHEN t.target_position > 0 THEN [t.target_position] END) AS target_positions,
        CASE
            WHEN t.task <> 'lineup' THEN coalesce(a.speaker_id = b.speaker_id, t.truth = 'same')
            WHEN l.positions IS NOT NULL THEN true
            WHEN l.all_known THEN false
            ELSE coalesce(t.target_position > 0, t.truth = 'same')
        END AS is_target,
        coalesce(p.point_id, t.comparison_id) AS point_id,
        coalesce(i.item_id, CASE WHEN t.task = 'same_different' THEN p.point_id END, t.id) AS item_id
    FROM listed AS t
    JOIN raw.study AS s ON s.id = t.study_id
    LEFT JOIN raw.utterance AS a ON a.id = t.a_id
    LEFT JOIN raw.utterance AS b ON b.id = t.b_id
    LEFT JOIN lineup AS l ON l.trial_id = t.id
    LEFT JOIN pooled AS p
        ON p.low = least(t.a_id, t.b_id) AND p.high = greatest(t.a_id, t.b_id) AND p.study_id = t.study_id
        AND p.sorted = (t.task = 'sort') AND p.condition IS NOT DISTINCT FROM t.condition
    LEFT JOIN item AS i ON i.study_id = t.study_id AND i.item = t.item
)
SELECT * REPLACE (coalesce(condition, truth_word(is_target)) AS condition), truth_word(is_target) AS truth
FROM judged
