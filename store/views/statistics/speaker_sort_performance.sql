/*
about = "The mean scores of the sorts that test each speaker or, without a target, that hold them."
by = ["study", "task", "corpus", "speaker"]
like = "sort_performance"
*/
SELECT * FROM ($sort_performance)
