-- The rows of the fragment `measures`, with a sort's time, listens and confidence once in each group.
WITH once AS NOT MATERIALIZED ($counted_once)
SELECT * FROM (WITH decisions AS NOT MATERIALIZED (SELECT * FROM once) $measures)
