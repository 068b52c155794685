/*
about = "The rates of `listener_performance`, with 95% intervals that allow for items and speakers."
by = ["study", "task", "listener"]
like = "sensitivity_intervals"
*/
WITH needed AS (SELECT 1 AS items)
SELECT * FROM ($sensitivity_intervals)
