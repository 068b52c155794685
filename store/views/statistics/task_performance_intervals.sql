/*
about = "The rates of `task_performance`, with 95% intervals that allow for listeners and items."
by = ["study", "task"]
like = "sensitivity_intervals"
*/
SELECT * FROM ($sensitivity_intervals)
