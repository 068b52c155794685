-- Every decision, marked right or wrong by its task. Exclusions are not yet applied.
-- A task adds `said_same`, `decision`, `correct`, `outcome` and `chance`, as `decisions` describes them.
SELECT
    *,
    -- Adding zero turns the -0 of an unsure "different" into 0.
    (confidence - confidence_min) * (2 * CAST(said_same AS INTEGER) - 1) + 0e0 AS similarity
FROM ($each_task.answers)
