-- The human side of each point: a row for each measure, with its mean over the values that were `given`.
-- Means are rounded so that equal ones tie in a ranking, in whatever order they were summed.
WITH means AS (
    SELECT
        $keys, point_id,
        max(truth) AS point_truth,
        count(*) FILTER (answered) AS responses,
        CAST(sum(count(*) FILTER (excluded)) OVER (PARTITION BY $keys) AS BIGINT) AS excluded_responses,
        avg(CAST(correct AS DOUBLE)) AS accuracy,
        avg(CAST(said_same AS DOUBLE)) AS same_rate,
        round(avg(similarity), 10) AS similarity,
        round(avg(rating), 10) AS rating,
        round(avg(confidence), 10) AS confidence,
        round(avg(rt_ms), 7) AS rt_ms,
        avg(listens) AS listens,
        [
            count(correct), count(said_same), count(decisions.similarity), count(decisions.rating),
            count(decisions.confidence), count(decisions.rt_ms), count(decisions.listens)
        ] AS counts
    FROM decisions
    GROUP BY $keys, point_id
)
SELECT *
FROM (
    SELECT
        $keys, point_id, point_truth, responses, excluded_responses,
        unnest(['accuracy', 'same_rate', 'similarity', 'rating', 'confidence', 'rt_ms', 'listens']) AS measure,
        unnest([accuracy, same_rate, similarity, rating, confidence, rt_ms, listens]) AS human,
        unnest(counts) AS given
    FROM means
)
WHERE human IS NOT NULL
