/* stored = "scores" */
-- Each pair of voices that a study compares, with a system's score, or NULL.
-- Each task gives its pairs as comparisons with a `position`, and says whether they are `listed` as trials.
-- `counted` marks the listed pairs, and once each the further ones, but never a recording against itself.
WITH compared AS NOT MATERIALIZED (
    SELECT
        study, task, trial_id, comparison_id, point_id, position, a_id, b_id, is_target, listed,
        CASE WHEN truth = 'spoof' THEN truth ELSE truth_word(is_target) END AS truth
    FROM ($each_task.pairs)
    WHERE study_id IN ($studies)
),
given AS NOT MATERIALIZED (
    SELECT a_id, b_id, value FROM raw.score WHERE study_id IN ($studies) AND system_id = $system
),
pair AS (
    SELECT *, a_id <> b_id AS counted FROM compared WHERE listed
    UNION ALL
    SELECT
        *,
        a_id <> b_id
        AND 1 = row_number() OVER (PARTITION BY least(a_id, b_id), greatest(a_id, b_id) ORDER BY comparison_id, position)
        AND NOT EXISTS (
            SELECT 1 FROM compared AS other
            WHERE other.listed
                AND least(other.a_id, other.b_id) = least(further.a_id, further.b_id)
                AND greatest(other.a_id, other.b_id) = greatest(further.a_id, further.b_id)
        )
    FROM compared AS further
    WHERE NOT listed
),
scored AS (
    SELECT p.* EXCLUDE (listed), y.name AS system, y.scale, coalesce(forward.value, backward.value) AS score
    FROM pair AS p
    LEFT JOIN given AS forward ON forward.a_id = p.a_id AND forward.b_id = p.b_id
    LEFT JOIN given AS backward ON backward.a_id = p.b_id AND backward.b_id = p.a_id
    JOIN raw.system AS y ON y.id = $system
)
SELECT *, likeness(score, scale) AS likeness
FROM scored
