/*
about = "Whose voices listeners tell apart: detection counts and rates for each speaker."
by = ["study", "task", "corpus", "speaker"]
stored = "responses"
like = "sensitivity"
*/
SELECT * FROM ($sensitivity)
