/*
about = "The rates of `task_performance`, with 95% intervals that allow for listeners, items and speakers."
by = ["study", "task"]
like = "sensitivity_intervals"
*/
WITH needed AS (SELECT 1 AS items)
SELECT * FROM ($sensitivity_intervals)
