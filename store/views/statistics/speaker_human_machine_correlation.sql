/*
about = "Whether machines agree with listeners, over each speaker's trials."
by = ["study", "task", "corpus", "speaker"]
like = "correlation"
*/
SELECT * FROM ($correlation)
