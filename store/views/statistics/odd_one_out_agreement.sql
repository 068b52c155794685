/*
about = """How often listeners picked the voice that a system finds odd: the one outside its best-scoring pair. \
It needs no truth, and a guess agrees one time in three."""
by = ["study", "task"]
numbered = true
keys = ["system"]

[columns]
responses = "int!: The picks on triplets whose three pairs the system scored."
agreement = "float!: The share that were the system's. Where two or three pairs tie, each has its share of a pick."
agreement_low = "float: The lower end of its 95% interval, which allows for listeners, items and speakers."
agreement_high = "float: The upper end."
excluded_responses = "int!: Responses of excluded listeners in the whole task. They are in no other column."
*/
WITH predicted AS (
    SELECT comparison_id, system, position, best / sum(best) OVER (PARTITION BY comparison_id, system) AS share
    FROM (
        SELECT *, CAST(likeness = max(likeness) OVER triplet AS DOUBLE) AS best
        FROM derived.pair_score
        WHERE task = 'odd_one_out' AND system NOT IN (SELECT name FROM raw.system WHERE with_listeners)
        WINDOW triplet AS (PARTITION BY comparison_id, system)
        QUALIFY count(likeness) OVER triplet = 3
    )
),
observed AS (
    SELECT
        $keys, listener_id, item_id, point_id, false AS lone_listener, false AS lone_cell, 1 AS copies,
        system AS measure, share AS value
    FROM decisions AS d
    JOIN predicted AS p ON p.comparison_id = d.comparison_id AND p.position = d.choice
)
SELECT
    $keys, measure AS system, n AS responses, mean AS agreement,
    rate_low(mean, se, df) AS agreement_low, rate_high(mean, se, df) AS agreement_high,
    max(excluded) OVER (PARTITION BY $keys) AS excluded_responses
FROM (SELECT * FROM ($clustered_means) UNION ALL BY NAME ($excluded_counts))
QUALIFY n IS NOT NULL
