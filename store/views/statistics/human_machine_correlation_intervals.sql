/*
about = "The correlations of `human_machine_correlation`, with 95% intervals that allow for listeners, items and speakers."
by = ["study", "task"]
like = "correlation_intervals"
*/
SELECT * FROM ($correlation_intervals)
