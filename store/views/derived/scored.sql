-- Every decision, marked right or wrong by its task. Exclusions are not yet applied.
-- A task adds `said_same`, `decision`, `identified`, `correct`, `outcome` and `chance`, as `decisions` describes them.
-- How alike two voices sound has no right answer.
SELECT
    * EXCLUDE (answer) REPLACE (
        CASE WHEN question = 'identity' THEN correct END AS correct,
        CASE WHEN question = 'identity' THEN outcome END AS outcome
    ),
    -- Adding zero turns the -0 of an unsure "different" into 0.
    (confidence - confidence_min) * (2 * CAST(said_same AS INTEGER) - 1) + 0e0 AS similarity
FROM ($each_task.answers)
