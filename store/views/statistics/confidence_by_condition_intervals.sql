/*
about = "Accuracy, confidence and times in each condition, with 95% intervals that allow for listeners and items."
by = ["study", "task", "condition"]
like = "mean_intervals"
*/
SELECT * FROM ($mean_intervals)
