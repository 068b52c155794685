-- `decisions`, with the catch trials too. Only the responses that count keep their values.
SELECT * REPLACE (
    nullif(sitting, '') AS sitting,
    CASE WHEN answered THEN said_same END AS said_same,
    CASE WHEN answered THEN decision END AS decision,
    CASE WHEN answered THEN identified END AS identified,
    CASE WHEN answered THEN choice END AS choice,
    CASE WHEN answered THEN correct END AS correct,
    CASE WHEN answered THEN outcome END AS outcome,
    CASE WHEN answered AND correct IS NOT NULL THEN chance END AS chance,
    CASE WHEN answered THEN confidence END AS confidence,
    CASE WHEN answered THEN rating END AS rating,
    CASE WHEN answered THEN similarity END AS similarity,
    CASE WHEN answered THEN rt_ms END AS rt_ms,
    CASE WHEN answered THEN listens END AS listens,
    CASE
        WHEN excluded OR said_same IS NOT NULL OR choice IS NOT NULL THEN NULL
        WHEN answered THEN 'midpoint'
        ELSE coalesce(reason, 'no answer')
    END AS reason
)
FROM (
    SELECT
        d.*, l.key AS listener, x.listener_id IS NOT NULL AS excluded,
        x.listener_id IS NULL AND (d.said_same IS NOT NULL OR d.choice IS NOT NULL OR d.rating IS NOT NULL) AS answered
    FROM derived.scored AS d
    JOIN raw.listener AS l ON l.id = d.listener_id
    LEFT JOIN derived.exclusion AS x ON x.listener_id = d.listener_id AND x.task = d.task
)
