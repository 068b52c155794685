-- A row for each measure that a decision has a value of.
SELECT *
FROM (
    SELECT
        $keys, listener_id, item_id, point_id,
        CAST(correct AS DOUBLE) AS accuracy, CAST(said_same AS DOUBLE) AS same_rate,
        confidence, similarity, rating, rt_ms, CAST(listens AS DOUBLE) AS listens
    FROM decisions
)
UNPIVOT (value FOR measure IN (accuracy, same_rate, confidence, similarity, rating, rt_ms, listens))
