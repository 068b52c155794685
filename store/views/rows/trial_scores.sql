/*
about = """The pairs behind `system_performance`: each pair trial as listed, and once each the further pairs \
of the other tasks, with each system's score."""
keys = ["study", "system", "task", "truth"]
order = ["study", "system", "trial_id", "stimulus_a", "stimulus_b"]
shared = ["trial_id"]

[columns]
corpus_a = "text!: The first stimulus's corpus."
stimulus_a = "text!: The first stimulus, or the probe."
speaker_a = "text: The first stimulus's speaker."
corpus_b = "text!: The second stimulus's corpus."
stimulus_b = "text!: The second stimulus."
speaker_b = "text: The second stimulus's speaker."
score = "float: The score on the system's own scale, in this order of the pair or else the other."
likeness = "float: The score, turned so that higher means more alike. A likelihood ratio becomes its natural logarithm."
*/
SELECT
    p.study, p.system, p.task, p.truth, p.trial_id, p.score, p.likeness,
    a.corpus AS corpus_a, a.utterance AS stimulus_a, a.speaker AS speaker_a,
    b.corpus AS corpus_b, b.utterance AS stimulus_b, b.speaker AS speaker_b
FROM derived.pair_score AS p
JOIN derived.voice AS a ON a.utterance_id = p.a_id
JOIN derived.voice AS b ON b.utterance_id = p.b_id
WHERE p.counted
