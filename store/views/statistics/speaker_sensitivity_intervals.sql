/*
about = "The rates of `speaker_sensitivity`, with 95% intervals that allow for listeners and items."
by = ["study", "task", "corpus", "speaker"]
like = "sensitivity_intervals"
*/
SELECT * FROM ($sensitivity_intervals)
