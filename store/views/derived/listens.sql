-- How often each recording of a pair or a lineup was played, for the responses that say so.
SELECT
    response_id,
    max(count) FILTER (lineup_size IS NULL AND position = 1) AS listens_a,
    max(count) FILTER (lineup_size IS NULL AND position = 2) AS listens_b,
    max(count) FILTER (position = 0) AS listens_probe,
    CASE WHEN count(count) FILTER (lineup_size > 0 AND position > 0) > 0
        THEN string_agg(coalesce(CAST(count AS VARCHAR), ''), '|' ORDER BY position) FILTER (position > 0)
    END AS listens_lineup
FROM (
    SELECT r.id AS response_id, t.lineup_size, unnest(range(coalesce(t.lineup_size, 2) + 1)) AS position
    FROM raw.response AS r
    JOIN raw.trial AS t ON t.id = r.trial_id
    WHERE r.id IN (SELECT response_id FROM raw.listen)
)
LEFT JOIN raw.listen USING (response_id, position)
GROUP BY response_id
