/*
about = "Accuracy, confidence and times for each speaker and condition, with 95% intervals."
by = ["study", "task", "corpus", "speaker", "condition"]
like = "mean_intervals"
*/
SELECT * FROM ($mean_intervals)
