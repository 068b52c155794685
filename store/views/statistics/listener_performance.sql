/*
about = "Detection counts and rates for each listener who is not excluded."
by = ["study", "task", "listener"]
like = "sensitivity"
*/
SELECT * FROM ($sensitivity)
