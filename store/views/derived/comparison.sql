/* stored = "trials" */
-- What a decision is about: a pair of recordings, or a whole trial such as a lineup.
-- A point pools the two orders of a pair, and a pair's appearances in different trials of one task.
-- A spoof imitates a speaker, and so is neither a target nor a non-target.
-- Each task lists its own as rows of `trial` with a `comparison_id`. It adds `has_target` unless it judges pairs,
-- and `pair_is_item` where the point, and not the trial, is what varies from one trial to the next.
-- Trials without a pair are one point if they are the `same_as` one trial.
WITH trial AS NOT MATERIALIZED (
    SELECT * FROM raw.trial WHERE study_id IN ($studies)
),
listed AS NOT MATERIALIZED ($each_task.comparisons),
pooled AS (
    SELECT
        study_id, task, condition, least(a_id, b_id) AS low, greatest(a_id, b_id) AS high,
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
        t.condition, t.item, t.lineup_size, t.target_positions, t.suspect_position,
        question_asked(t.question, s.question) AS question,
        coalesce(t.a_id = t.b_id, false) AS catch,
        CASE WHEN NOT t.has_target THEN 0 ELSE t.target_positions[1] END AS target_position,
        CASE
            WHEN t.truth = 'spoof' THEN NULL
            WHEN t.task IN ($tasks.judges_pairs) THEN catch OR coalesce(a.speaker_id = b.speaker_id, t.truth = 'same')
            ELSE t.has_target
        END AS is_target,
        CASE WHEN t.truth = 'spoof' THEN 'spoof' ELSE truth_word(is_target) END AS truth,
        coalesce(p.point_id, t.same_as, t.comparison_id) AS point_id,
        coalesce(i.item_id, CASE WHEN t.pair_is_item THEN coalesce(p.point_id, t.same_as, t.comparison_id) END, t.id) AS item_id
    FROM listed AS t
    JOIN raw.study AS s ON s.id = t.study_id
    LEFT JOIN raw.utterance AS a ON a.id = t.a_id
    LEFT JOIN raw.utterance AS b ON b.id = t.b_id
    LEFT JOIN pooled AS p
        ON p.low = least(t.a_id, t.b_id) AND p.high = greatest(t.a_id, t.b_id) AND p.study_id = t.study_id
        AND p.task = t.task AND p.condition IS NOT DISTINCT FROM t.condition
    LEFT JOIN item AS i ON i.study_id = t.study_id AND i.item = t.item
)
SELECT * REPLACE (coalesce(condition, truth) AS condition) FROM judged
