/*
about = """All tasks as scored rows: one for each response, or for each pair of recordings in a sort. \
Every listener statistic is an aggregate of these. Rows of excluded listeners have no values. \
Catch trials, which play one recording twice, have no rows."""
keys = ["study", "task", "listener", "trial", "condition", "item"]
order = ["response_id", "comparison_id"]
shared = [
    "sitting", "truth", "decision", "confidence", "response_id", "trial_id",
    "question", "target_position", "suspect_position", "trial_number", "answered_at",
]

[columns]
is_target = "bool: Whether the speakers are the same, the target is in the lineup, or a triplet has an odd one."
said_same = "bool: Whether the listener said same, picked a voice in a lineup, or grouped the pair. NULL for a triplet."
choice = "int: The position picked in a lineup or triplet, with 0 for absent."
outcome = """text: `hit`, `miss`, `false_alarm` or `correct_rejection`. A wrong pick in a lineup is a `foil_pick` \
with the target present, else a `suspect_pick` of the designated suspect, else a `false_pick`."""
correct = "bool: Whether the decision was right. NULL without a decision or a truth, and for likeness or a spoof."
chance = "float: How often a guess would be right."
answered = "bool!: Whether a listener who is not excluded gave a decision or a rating."
rating = "float: The likeness rating, on the study's scale."
similarity = "float: Confidence above the scale's minimum, positive for same and negative for different."
rt_ms = "float: The response time, in milliseconds."
listens = "int: How often the stimuli were played."
reason = "text: Why there is no decision."
excluded = "bool!: Whether the listener is excluded from this task."
lineup_size = "int: The number of voices in the lineup."
listener_id = "id!: The listener's number in this store."
comparison_id = "id!: The trial's number or, in a sort, a number for the pair within the trial."
point_id = "id!: Shared by the orders of a pair or triplet, and by a pair's appearances in different sorts."
item_id = "id!: The unit for resampling: the stated item, else the pair or triplet in any order, else the trial."
identified = """float: How far it counts as a hit or a false alarm: 1 for same, or for a pick of the target or the \
designated suspect, and 0 otherwise. Where a lineup has neither, a pick counts 1 over its size."""
*/
SELECT * FROM derived.decision WHERE NOT catch
