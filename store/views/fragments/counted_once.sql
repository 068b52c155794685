-- The decisions, for averaging what belongs to a whole response. A sort has one time, one count of listens and one
-- confidence, however many pairs it has, so only one of its pairs in each group keeps them.
SELECT * FROM decisions WHERE task NOT IN ($tasks.many_decisions)
UNION ALL
SELECT * EXCLUDE (place) REPLACE (
    CASE WHEN place = 1 THEN rt_ms END AS rt_ms,
    CASE WHEN place = 1 THEN listens END AS listens,
    CASE WHEN place = 1 THEN confidence END AS confidence
)
FROM (
    SELECT *, row_number() OVER (PARTITION BY $keys, response_id ORDER BY answered DESC, comparison_id) AS place
    FROM decisions
    WHERE task IN ($tasks.many_decisions)
)
