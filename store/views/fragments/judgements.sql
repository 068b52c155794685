-- What listeners can agree on: a row for each `measure` of a decision, with a `category` or else a `value` on a scale.
SELECT *
FROM (
    SELECT
        $keys, listener_id, item_id, point_id,
        unnest(['decision', 'with_reasons', 'confidence', 'similarity', 'rating']) AS measure,
        unnest([answer, coalesce(answer, '?' || reason), NULL, NULL, NULL]) AS category,
        unnest([NULL, NULL, confidence, similarity, rating]) AS value
    FROM (
        SELECT d.*, coalesce(CAST(coalesce(p.pooled, d.choice) AS VARCHAR), d.decision) AS answer
        FROM decisions AS d
        LEFT JOIN derived.pooled_position AS p ON p.trial_id = d.trial_id AND p.position = d.choice
    )
)
WHERE category IS NOT NULL OR value IS NOT NULL
