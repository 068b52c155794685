/*
about = "The trials on which listeners and a system disagree, the most first. The two orders of a pair are one row."
by = ["study", "task"]
keys = ["system"]
order = ["study", "task", "system", "rank"]
shared = ["truth", "trial_id"]

[columns]
rank = "int!: 1 for the largest `disagreement`, either way, among the `opposed` trials. The others follow."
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
human_accepts = "bool: Whether most decisions were same, or hits. NULL for a tie, and for likeness."
machine_accepts = """bool: Whether the score is above the system's equal-error threshold for the task or, with \
a lineup's target present, whether the target leads. NULL without both kinds of truth to set a threshold."""
opposed = "bool!: Whether one side accepts and the other does not."
*/
WITH points AS (
    SELECT
        $keys, point_id, count(*) FILTER (answered) AS responses,
        avg(rating) AS rated,
        avg(CASE WHEN is_target THEN identified ELSE CAST(said_same AS DOUBLE) END) AS decided,
        CASE WHEN bool_and(question = 'identity') AND decided <> 0.5 THEN decided > 0.5 END AS human_accepts,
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
        human_z - machine_z AS disagreement,
        human_accepts, likeness > CASE kind WHEN 'lead' THEN 0 WHEN 'score' THEN threshold END AS machine_accepts,
        coalesce(human_accepts <> machine_accepts, false) AS opposed
    FROM points
    JOIN derived.point_score USING (study, point_id)
    LEFT JOIN derived.threshold USING (study, task, system)
    WHERE human IS NOT NULL
    WINDOW alike AS (PARTITION BY $keys, system, kind)
    QUALIFY stddev_samp(human) OVER alike > 1e-9 AND min(likeness) OVER alike < max(likeness) OVER alike
)
SELECT
    s.*, c.trial_id, c.trial AS trial_key, c.condition AS trial_condition, c.truth,
    a.corpus AS corpus_a, a.utterance AS stimulus_a, a.speaker AS speaker_a,
    b.corpus AS corpus_b, b.utterance AS stimulus_b, b.speaker AS speaker_b
FROM (
    SELECT *, row_number() OVER (
        PARTITION BY $keys, system ORDER BY opposed DESC, round(abs(disagreement), 9) DESC, point_id
    ) AS rank
    FROM standardised
) AS s
JOIN derived.comparison AS c ON c.comparison_id = s.point_id
LEFT JOIN derived.voice AS a ON a.utterance_id = c.a_id
LEFT JOIN derived.voice AS b ON b.utterance_id = c.b_id
