/*
about = "Accuracy, confidence and times for each speaker and condition, with 95% intervals."
by = ["study", "task", "corpus", "speaker", "condition"]
like = "mean_intervals"
*/
-- One item says nothing of how a speaker's items differ, so it bounds nothing.
WITH needed AS (SELECT 2 AS items)
SELECT * FROM ($mean_intervals)
