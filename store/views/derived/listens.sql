-- How often each recording of a trial with one decision was played, for the responses that say so.
SELECT
    response_id,
    max(count) FILTER (of_pair AND position = 1) AS listens_a,
    max(count) FILTER (of_pair AND position = 2) AS listens_b,
    max(count) FILTER (position = 0) AS listens_probe,
    CASE WHEN count(count) FILTER (NOT of_pair AND position > 0) > 0
        THEN string_agg(coalesce(CAST(count AS VARCHAR), ''), '|' ORDER BY position) FILTER (position > 0)
    END AS of_items
FROM (
    SELECT
        r.id AS response_id, t.task IN ($tasks.judges_pairs) AS of_pair,
        unnest(range(coalesce(t.lineup_size, CASE WHEN of_pair THEN 2 ELSE 3 END) + 1)) AS position
    FROM raw.response AS r
    JOIN raw.trial AS t ON t.id = r.trial_id
    WHERE r.id IN (SELECT response_id FROM raw.listen)
)
LEFT JOIN raw.listen USING (response_id, position)
GROUP BY response_id
