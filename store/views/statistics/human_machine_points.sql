/*
about = "The points behind `human_machine_correlation`, for a scatter plot."
by = ["study", "task"]
keys = ["system", "measure"]
order = ["study", "task", "system", "measure", "point_id"]
shared = ["truth", "trial_id"]

[columns]
measure = "text!: `accuracy`, `same_rate`, `similarity`, `rating`, `confidence`, `rt_ms` or `listens`."
point_id = "id!: The trial, as in `decisions`. The two orders of a pair are one point."
trial_key = "text: The trial's key, if it has one."
trial_condition = "text: Its stated condition, or else its truth."
corpus_a = "text: The first stimulus's corpus."
stimulus_a = "text: A pair's first stimulus, or a lineup's probe."
speaker_a = "text: Its speaker."
corpus_b = "text: The second stimulus's corpus."
stimulus_b = "text: A pair's second stimulus."
speaker_b = "text: Its speaker."
voices = "text: The stimuli of a lineup or a triplet in order, joined by `|`."
responses = "int!: Responses to it with a decision or a rating."
human = "float!: Their mean of the measure."
likeness = "float!: The machine's score for the trial, turned so that higher means more alike. With a lineup's target present, its lead."
excluded_responses = "int!: Responses of excluded listeners in the whole task. They are in no other column."
*/
SELECT
    h.*, h.point_truth AS truth, m.system, m.likeness,
    c.trial_id, c.trial AS trial_key, c.condition AS trial_condition, i.joined AS voices,
    a.corpus AS corpus_a, a.utterance AS stimulus_a, a.speaker AS speaker_a,
    b.corpus AS corpus_b, b.utterance AS stimulus_b, b.speaker AS speaker_b
FROM ($point_means) AS h
JOIN derived.point_score AS m ON m.point_id = h.point_id
JOIN derived.comparison AS c ON c.comparison_id = h.point_id
LEFT JOIN derived.voice AS a ON a.utterance_id = c.a_id
LEFT JOIN derived.voice AS b ON b.utterance_id = c.b_id
LEFT JOIN derived.item_keys AS i ON i.trial_id = c.comparison_id
