-- What listeners can agree on: a row for each `measure` of a decision, with a `category` or else a `value` on a scale.
SELECT *
FROM (
    SELECT
        $keys, listener_id, item_id, point_id,
        unnest(['decision', 'with_reasons', 'confidence', 'similarity', 'rating']) AS measure,
        unnest([answer, coalesce(answer, '?' || reason), NULL, NULL, NULL]) AS category,
        unnest([NULL, NULL, confidence, similarity, rating]) AS value
    FROM (SELECT *, coalesce(CAST(choice AS VARCHAR), decision) AS answer FROM decisions)
)
WHERE category IS NOT NULL OR value IS NOT NULL
