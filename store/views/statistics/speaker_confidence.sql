/*
about = "How confident and how accurate listeners were about each speaker, in each condition."
by = ["study", "task", "corpus", "speaker", "condition"]
like = "confidence"
*/
SELECT * FROM ($confidence)
