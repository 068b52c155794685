/*
about = "The trials on which listeners and a system disagree, the most first. The two orders of a pair are one row."
by = ["study", "task"]
keys = ["system"]
order = ["study", "task", "system", "rank"]
shared = ["truth", "trial_id"]

[columns]
rank = "int!: 1 for the largest disagreement, either way."
trial_key = "text: The trial's key, if it has one."
trial_condition = "text: Its stated condition, or else its truth."
corpus_a = "text: The first stimulus's corpus."
stimulus_a = "text: The first stimulus, or the probe."
speaker_a = "text: Its speaker."
corpus_b = "text: The second stimulus's corpus."
stimulus_b = "text: The second stimulus. NULL for a lineup."
speaker_b = "text: Its speaker."
responses = "int!: The responses behind `human`."
human = "float!: The mean rating, else the rate of same. For a lineup with its target present, the rate of hits."
likeness = "float!: The machine's score for the trial, turned so that higher means more alike."
human_z = "float!: `human` as a z-score among the task's trials; for a lineup, among those with its truth."
machine_z = "float!: `likeness` as such a z-score."
disagreement = "float!: `human_z` less `machine_z`. Above 0, the voices are more alike to listeners than to the system."
excluded_responses = "int!: Responses of excluded listeners in the whole task. They are in no other column."
*/
WITH points AS (
    SELECT
        $keys, point_id, count(*) FILTER (answered) AS responses,
        bool_or(is_target) FILTER (lineup_size > 0) AS stratum,
        avg(rating) AS rated,
        avg(CAST(CASE WHEN lineup_size > 0 AND is_target THEN correct ELSE said_same END AS DOUBLE)) AS decided,
        -- One scale for the whole task, in case only some trials were rated.
        CASE WHEN bool_and(rated IS NOT NULL OR decided IS NULL) OVER (PARTITION BY $keys)
            THEN rated ELSE decided
        END AS human,
        sum(count_if(excluded)) OVER (PARTITION BY $keys) AS excluded_responses
    FROM decisions
    GROUP BY $keys, point_id
),
standardised AS (
    SELECT
        $keys, system, point_id, responses, human, likeness, excluded_responses,
        (human - avg(human) OVER alike) / stddev_samp(human) OVER alike AS human_z,
        (likeness - avg(likeness) OVER alike) / stddev_samp(likeness) OVER alike AS machine_z,
        human_z - machine_z AS disagreement
    FROM points
    JOIN (SELECT point_id, system, likeness FROM derived.point_score) USING (point_id)
    WHERE human IS NOT NULL
    WINDOW alike AS (PARTITION BY $keys, system, stratum)
    QUALIFY stddev_samp(human) OVER alike > 1e-9 AND min(likeness) OVER alike < max(likeness) OVER alike
)
SELECT
    s.*, c.trial_id, c.trial AS trial_key, c.condition AS trial_condition, c.truth,
    a.corpus AS corpus_a, a.utterance AS stimulus_a, a.speaker AS speaker_a,
    b.corpus AS corpus_b, b.utterance AS stimulus_b, b.speaker AS speaker_b
FROM (
    SELECT *, row_number() OVER (PARTITION BY $keys, system ORDER BY round(abs(disagreement), 9) DESC, point_id) AS rank
    FROM standardised
) AS s
JOIN derived.comparison AS c ON c.comparison_id = s.point_id
LEFT JOIN derived.voice AS a ON a.utterance_id = c.a_id
LEFT JOIN derived.voice AS b ON b.utterance_id = c.b_id
