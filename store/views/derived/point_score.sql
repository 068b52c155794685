/* stored = "scores" */
-- The machine's side of each point, as its task defines it. Its `kind` is a `score`, or one score's `lead` over
-- another. Adding a constant to the scores moves only the first, so a task with both is not on `one_scale`.
-- A study without listeners, which may have millions of pairs, has no human side and needs none.
-- A system that has the listeners' answers among its sources would only be compared with itself.
SELECT * EXCLUDE (task), min(kind) OVER of_task = max(kind) OVER of_task AS one_scale
FROM ($each_task.point_scores)
WHERE likeness IS NOT NULL AND EXISTS (SELECT 1 FROM raw.listener WHERE study_id IN ($studies))
    AND NOT EXISTS (SELECT 1 FROM raw.system WHERE id = $system AND with_listeners)
WINDOW of_task AS (PARTITION BY study, task, system)
