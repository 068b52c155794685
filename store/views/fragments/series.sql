-- A number for each system, measure and subset that is wanted, since DuckDB sorts by text several times as slowly.
SELECT CAST((system_id * 8 + m) * 4 + s AS INTEGER) AS series, system, measure, subset
FROM (SELECT id AS system_id, name AS system FROM raw.system)
CROSS JOIN (
    SELECT unnest(range(7)) AS m, unnest(['accuracy', 'same_rate', 'similarity', 'rating', 'confidence', 'rt_ms', 'listens']) AS measure
)
CROSS JOIN (SELECT unnest(range(4)) AS s, unnest(['all', 'same', 'different', 'spoof']) AS subset)
WHERE $wanted
