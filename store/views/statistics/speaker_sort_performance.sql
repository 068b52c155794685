/*
about = "The mean scores of the sorts that test each speaker or, without a target, that hold them."
by = ["study", "task", "corpus", "speaker"]
like = "sort_performance"
*/
-- One item says nothing of how a speaker's items differ, so it bounds nothing.
WITH needed AS (SELECT 2 AS items)
SELECT * FROM ($sort_performance)
