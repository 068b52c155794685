/* stored = "scores" */
-- Each pair of voices that a study compares, with a system's score, or NULL.
-- `likeness` is the score turned so that higher means more alike.
-- `counted` marks the pair trials as listed, and once each the further pairs of lineups and sorts.
WITH compared AS NOT MATERIALIZED (
    SELECT * FROM derived.comparison WHERE study_id IN ($studies)
),
given AS NOT MATERIALIZED (
    SELECT a_id, b_id, value FROM raw.score WHERE study_id IN ($studies) AND system_id = $system
),
further AS (
    SELECT study, task, trial_id, comparison_id, point_id, 0 AS position, a_id, b_id, is_target
    FROM compared
    WHERE task = 'sort'
    UNION ALL
    SELECT
        c.study, c.task, c.trial_id, c.comparison_id, c.point_id, i.position, c.a_id, i.utterance_id,
        coalesce(
            c.speaker_a_id = voice.speaker_id,
            list_contains(c.target_positions, i.position),
            CASE WHEN NOT c.is_target THEN false END
        )
    FROM compared AS c
    JOIN raw.trial_item AS i ON i.trial_id = c.trial_id
    JOIN raw.utterance AS voice ON voice.id = i.utterance_id
    WHERE c.task = 'lineup' AND c.a_id IS NOT NULL
),
pair AS (
    SELECT study, task, trial_id, comparison_id, point_id, 0 AS position, a_id, b_id, is_target, true AS counted
    FROM compared
    WHERE task = 'same_different' AND b_id IS NOT NULL
    UNION ALL
    SELECT
        f.*,
        1 = row_number() OVER (PARTITION BY least(a_id, b_id), greatest(a_id, b_id) ORDER BY comparison_id, position)
        AND NOT EXISTS (
            SELECT 1 FROM compared AS listed
            WHERE listed.task = 'same_different'
                AND least(listed.a_id, listed.b_id) = least(f.a_id, f.b_id)
                AND greatest(listed.a_id, listed.b_id) = greatest(f.a_id, f.b_id)
        )
    FROM further AS f
),
scored AS (
    SELECT p.*, y.name AS system, y.scale, coalesce(forward.value, backward.value) AS score
    FROM pair AS p
    LEFT JOIN given AS forward ON forward.a_id = p.a_id AND forward.b_id = p.b_id
    LEFT JOIN given AS backward ON backward.a_id = p.b_id AND backward.b_id = p.a_id
    JOIN raw.system AS y ON y.id = $system
)
SELECT *, CASE WHEN scale = 'distance' THEN -score ELSE score END AS likeness
FROM scored
