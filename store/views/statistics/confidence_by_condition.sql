/*
about = "How confident and how accurate listeners were in each condition."
by = ["study", "task", "condition"]
stored = "responses"
like = "confidence"
*/
SELECT * FROM ($confidence)
