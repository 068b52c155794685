/*
about = "The mean scores of a study's sorts, with 95% intervals that allow for listeners, items and speakers."
by = ["study", "task"]
like = "sort_performance"
*/
WITH needed AS (SELECT 1 AS items)
SELECT * FROM ($sort_performance)
