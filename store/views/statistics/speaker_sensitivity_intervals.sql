/*
about = "The rates of `speaker_sensitivity`, with 95% intervals that allow for listeners, items and speakers."
by = ["study", "task", "corpus", "speaker"]
like = "sensitivity_intervals"
*/
-- One item says nothing of how a speaker's items differ, so it bounds nothing.
WITH needed AS (SELECT 2 AS items)
SELECT * FROM ($sensitivity_intervals)
