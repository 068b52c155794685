/*
about = "Each listener's sort, scored against the true speakers."
by = ["study", "task"]
keys = ["listener", "trial"]
order = ["study", "listener", "trial", "response_id"]
shared = ["response_id"]

[columns]
recordings = "int!: The recordings that were placed."
group_count = "int!: The groups that the listener made."
speakers = "int: The true number of speakers. NULL if one is unknown. The scores are then NULL, as for likeness."
adjusted_rand = "float: The adjusted Rand index: 1 for the true grouping, and 0 on average for guessing."
bcubed_precision = "float: For each recording, the share of its group that is from its speaker, averaged."
bcubed_recall = "float: For each recording, the share of its speaker's recordings that is in its group, averaged."
obrien_sensitivity = "float: B-cubed precision over the target's recordings. Grouping nothing scores 1."
obrien_specificity = "float: B-cubed precision over the other recordings. Grouping nothing scores 1."
obrien_chance = "float: The B-cubed precision expected of a random sort into as many groups as there are speakers."
obrien_adjusted_sensitivity = "float: (`obrien_sensitivity` − chance)/(1 − chance)."
obrien_adjusted_specificity = "float: (`obrien_specificity` − chance)/(1 − chance)."
rt_ms = "float: The time for the whole sort, in milliseconds."
listens = "int: How often recordings were played in the whole sort."
excluded_responses = "int!: Sorts of excluded listeners in the whole study. They have no row."
*/
SELECT
    *, sorter AS listener, sort_key AS trial,
    count(*) FILTER (excluded) OVER (PARTITION BY $keys) AS excluded_responses
FROM ($scored_sorts)
QUALIFY recordings IS NOT NULL
