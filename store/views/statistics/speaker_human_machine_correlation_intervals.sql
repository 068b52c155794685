/*
about = "The correlations of `speaker_human_machine_correlation`, with 95% intervals."
by = ["study", "task", "corpus", "speaker"]
like = "correlation_intervals"
*/
SELECT * FROM ($correlation_intervals)
