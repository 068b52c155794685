/*
[derived.pair_score]
stored = "scores"
*/
-- Each pair of voices that a study compares, with the score of each of its systems, or NULL.
-- `likeness` is the score turned so that higher means more alike.
-- `counted` marks the pair trials as listed, and once each the further pairs of lineups and sorts.
WITH pair AS (
    SELECT study, study_id, task, trial_id, comparison_id, point_id, 0 AS position, a_id, b_id, is_target
    FROM derived.comparison
    WHERE b_id IS NOT NULL
    UNION ALL
    SELECT
        c.study, c.study_id, c.task, c.trial_id, c.comparison_id, c.point_id, i.position, c.a_id, i.utterance_id,
        coalesce(
            c.speaker_a_id = voice.speaker_id,
            list_contains(c.target_positions, i.position),
            CASE WHEN NOT c.is_target THEN false END
        )
    FROM derived.comparison AS c
    JOIN raw.trial_item AS i ON i.trial_id = c.trial_id
    JOIN raw.utterance AS voice ON voice.id = i.utterance_id
    WHERE c.task = 'lineup' AND c.a_id IS NOT NULL
),
further AS (
    SELECT p.study, p.comparison_id, p.position
    FROM pair AS p
    ANTI JOIN derived.comparison AS listed
        ON listed.study_id = p.study_id AND listed.task = 'same_different'
        AND least(listed.a_id, listed.b_id) = least(p.a_id, p.b_id)
        AND greatest(listed.a_id, listed.b_id) = greatest(p.a_id, p.b_id)
    WHERE p.task <> 'same_different'
    QUALIFY 1 = row_number() OVER (
        PARTITION BY p.study, least(p.a_id, p.b_id), greatest(p.a_id, p.b_id) ORDER BY p.comparison_id, p.position
    )
),
scored AS (
    SELECT
        p.* EXCLUDE (study_id),
        p.task = 'same_different' OR f.comparison_id IS NOT NULL AS counted,
        y.name AS system, y.scale, coalesce(forward.value, backward.value) AS score
    FROM pair AS p
    LEFT JOIN further AS f ON f.study = p.study AND f.comparison_id = p.comparison_id AND f.position = p.position
    JOIN (SELECT DISTINCT study_id, system_id FROM raw.score) AS used ON used.study_id = p.study_id
    JOIN raw.system AS y ON y.id = used.system_id
    LEFT JOIN raw.score AS forward
        ON forward.study_id = p.study_id AND forward.system_id = y.id
        AND forward.a_id = p.a_id AND forward.b_id = p.b_id
    LEFT JOIN raw.score AS backward
        ON backward.study_id = p.study_id AND backward.system_id = y.id
        AND backward.a_id = p.b_id AND backward.b_id = p.a_id
)
SELECT *, CASE WHEN scale = 'distance' THEN -score ELSE score END AS likeness
FROM scored
