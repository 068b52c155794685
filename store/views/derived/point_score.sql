/* stored = "scores" */
-- The machine's side of each point, as its task defines it.
-- A study without listeners, which may have millions of pairs, has no human side and needs none.
SELECT * EXCLUDE (task)
FROM ($each_task.point_scores)
WHERE likeness IS NOT NULL AND EXISTS (SELECT 1 FROM raw.listener WHERE study_id IN ($studies))
