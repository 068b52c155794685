/*
about = "Accuracy, confidence and times for each item, such as a twin pair, with 95% intervals over listeners."
by = ["study", "task", "condition", "item"]
like = "mean_intervals"
*/
WITH needed AS (SELECT 1 AS items)
SELECT * FROM ($mean_intervals) WHERE group_id IN (SELECT group_id FROM key_groups WHERE item IS NOT NULL)
