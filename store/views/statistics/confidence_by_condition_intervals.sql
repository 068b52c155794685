/*
about = "Accuracy, confidence and times in each condition, with 95% intervals that allow for listeners, items and speakers."
by = ["study", "task", "condition"]
like = "mean_intervals"
*/
WITH needed AS (SELECT 1 AS items)
SELECT * FROM ($mean_intervals)
