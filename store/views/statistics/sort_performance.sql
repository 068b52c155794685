/*
about = "The mean scores of a study's sorts, with 95% intervals that allow for listeners and items."
by = ["study", "task"]
like = "sort_performance"
*/
SELECT * FROM ($sort_performance)
