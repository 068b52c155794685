/*
about = "Whether machines agree with listeners: a mean human measure against a system's score, one point a trial."
by = ["study", "task"]
stored = "anything"
numbered = true
like = "correlation"
*/
SELECT * FROM ($correlation)
