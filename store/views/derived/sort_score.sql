-- Each sort against the true speakers, over the recordings that were placed.
-- Scores need all their speakers, and a question that has a right answer.
WITH overlap AS (
    SELECT
        p.response_id, p.group_label, u.speaker_id, u.speaker_id = t.target_id AS of_target,
        question_asked(t.question, s.question) AS question,
        CAST(count(*) AS DOUBLE) AS n,
        sum(count(*)) OVER (PARTITION BY p.response_id, p.group_label) AS in_group,
        sum(count(*)) OVER (PARTITION BY p.response_id, u.speaker_id) AS of_speaker
    FROM raw.placement AS p
    JOIN raw.utterance AS u ON u.id = p.utterance_id
    JOIN raw.response AS r ON r.id = p.response_id
    JOIN raw.trial AS t ON t.id = r.trial_id
    JOIN raw.study AS s ON s.id = t.study_id
    WHERE p.group_label IS NOT NULL
    GROUP BY p.response_id, p.group_label, u.speaker_id, t.target_id, t.question, s.question
),
totals AS (
    -- Pairs are counted in both orders.
    SELECT
        response_id, sum(n) AS recordings, count(DISTINCT group_label) AS group_count,
        CASE WHEN count(speaker_id) = count(*) THEN count(DISTINCT speaker_id) END AS speakers,
        speakers > 0 AND any_value(question) = 'identity' AS scorable,
        nullif(recordings * (recordings - 1), 0) AS pairs,
        sum(n * (n - 1)) AS rightly_grouped,
        sum(n * (in_group - 1)) AS grouped,
        sum(n * (of_speaker - 1)) AS same_speaker,
        sum(n * n / in_group) / recordings AS precision,
        sum(n * n / of_speaker) / recordings AS recall,
        sum(n * n / in_group) FILTER (of_target) / sum(n) FILTER (of_target) AS target_precision,
        sum(n * n / in_group) FILTER (NOT of_target) / sum(n) FILTER (NOT of_target) AS other_precision,
        speakers * (1 - pow(1 - 1e0 / speakers, recordings)) / recordings AS groups_per_recording
    FROM overlap
    GROUP BY response_id
)
SELECT
    response_id, recordings, group_count, speakers,
    CASE WHEN scorable THEN rate(
        rightly_grouped * pairs - grouped * same_speaker, (grouped + same_speaker) / 2 * pairs - grouped * same_speaker
    ) END AS adjusted_rand,
    CASE WHEN scorable THEN precision END AS bcubed_precision,
    CASE WHEN scorable THEN recall END AS bcubed_recall,
    CASE WHEN scorable THEN target_precision END AS obrien_sensitivity,
    CASE WHEN scorable THEN other_precision END AS obrien_specificity,
    CASE WHEN scorable THEN groups_per_recording + (1 - groups_per_recording) * same_speaker / pairs END AS obrien_chance,
    rate(obrien_sensitivity - obrien_chance, 1 - obrien_chance) AS obrien_adjusted_sensitivity,
    rate(obrien_specificity - obrien_chance, 1 - obrien_chance) AS obrien_adjusted_specificity
FROM totals
