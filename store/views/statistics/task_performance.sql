/*
about = "How well listeners did in each task, with chance and the rates adjusted for it."
by = ["study", "task"]
like = "sensitivity"
*/
SELECT * FROM ($sensitivity)
