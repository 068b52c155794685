/*
about = "The rates of `listener_performance`, with 95% intervals that allow for items."
by = ["study", "task", "listener"]
like = "sensitivity_intervals"
*/
SELECT * FROM ($sensitivity_intervals)
