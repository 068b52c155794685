/*
about = """The systems of a study, ranked by how well they predict listeners among same-speaker pairs, and among \
different-speaker pairs. Each pair of recordings has the mean likeness of its answers, as `voice_likeness` defines it."""
by = ["study", "task"]
keys = ["truth", "system"]
order = ["study", "task", "truth", "rank", "system"]
shared = ["excluded_responses"]

[columns]
truth = "text: Whether the pairs are of the `same` speaker or of `different` ones. NULL for those where that is unknown."
rank = """int: 1 for the highest r. Ranked systems are all judged on the pairs that every one of them scored. \
NULL where r is, and for a system that scored under 90% as many pairs as another: its row is about its own pairs."""
pairs = "int!: The pairs behind this row. The two orders of a pair are one."
responses = "int!: The answers about those pairs."
pearson_r = "float: Pearson's r between likeness and the score, turned so that higher means more alike. NULL below three pairs."
pearson_low = "float: The lower end of its 95% interval, which allows for listeners, items and speakers. For lineups it errs on the wide side."
pearson_high = "float: The upper end."
behind = "float: The first system's r less this one's. NULL for the first."
behind_low = "float: The lower end of that difference's 95% interval. Above 0, the first system is really the better one."
behind_high = "float: The upper end."
ceiling = "float: The noise ceiling of these pairs: the r that a perfect system could expect. It needs three pairs with two listeners."
eer = "float: The system's equal error rate on the whole study, as in `system_performance`."
*/
WITH answers AS MATERIALIZED (
    -- A task that judges pairs keeps a pair's conditions apart, as points do. Others pool the pair over its trials.
    SELECT
        $keys, listener_id, item_id, point_id, likeness AS value,
        if(task IN ($tasks.judges_pairs), point_id, 0) AS own_point, least(a_id, b_id) AS low, greatest(a_id, b_id) AS high,
        dense_rank() OVER (ORDER BY $keys, own_point, low, high) AS pair
    FROM ($pair_likeness)
    WHERE a_id <> b_id AND likeness IS NOT NULL AND study IN (SELECT study FROM derived.detection)
),
heard AS MATERIALIZED (
    SELECT $keys, own_point, low, high, pair, round(avg(value), 10) AS human, count(*) AS n FROM answers GROUP BY ALL
),
scored AS MATERIALIZED (
    SELECT
        $keys, pair, human, n, system, max(truth) AS pair_truth,
        (min(likeness) + max(likeness)) / 2 AS likeness
    FROM heard
    JOIN (
        SELECT
            study, task, system, truth, likeness, if(task IN ($tasks.judges_pairs), point_id, 0) AS own_point,
            least(a_id, b_id) AS low, greatest(a_id, b_id) AS high
        FROM derived.pair_score
        WHERE likeness IS NOT NULL AND system NOT IN (SELECT name FROM raw.system WHERE with_listeners)
    ) USING (study, task, own_point, low, high)
    GROUP BY ALL
),
entrants AS MATERIALIZED (
    SELECT
        $keys, pair_truth, system, row($keys, pair_truth, system) AS label, row_number() OVER () AS estimate,
        dense_rank() OVER (ORDER BY $keys, pair_truth) AS board,
        count(*) >= 0.9 * max(count(*)) OVER (PARTITION BY $keys, pair_truth) AS ranked
    FROM scored
    GROUP BY $keys, pair_truth, system
),
points AS MATERIALIZED (
    SELECT estimate, board, ranked, pair, human, n, likeness
    FROM (SELECT *, row($keys, pair_truth, system) AS label FROM scored) AS s
    JOIN (SELECT *, count_if(ranked) OVER (PARTITION BY board) AS rivals FROM entrants) AS e
        ON e.label IS NOT DISTINCT FROM s.label
    QUALIFY NOT ranked OR count_if(ranked) OVER (PARTITION BY board, pair) = rivals
),
moments AS MATERIALIZED (
    -- Correlations that differ by rounding alone, as after scores are shifted or scaled, share a rank.
    SELECT
        *,
        CASE WHEN ranked AND r IS NOT NULL THEN 1 + count(r) FILTER (ranked) OVER (
            PARTITION BY board ORDER BY r DESC RANGE BETWEEN UNBOUNDED PRECEDING AND 1e-7 PRECEDING
        ) END AS rank,
        first_value(estimate) OVER (PARTITION BY board ORDER BY ranked DESC, r DESC NULLS LAST, estimate) AS leader
    FROM (
        SELECT
            estimate, board, ranked, count(*) AS pairs, sum(n) AS responses,
            CASE WHEN pairs >= 3 AND min(human) < max(human) AND min(likeness) < max(likeness) THEN corr(human, likeness) END AS r,
            avg(human) AS human_mean, stddev_pop(human) AS human_sd,
            avg(likeness) AS machine_mean, stddev_pop(likeness) AS machine_sd
        FROM points
        GROUP BY estimate, board, ranked
    )
),
standardised AS MATERIALIZED (
    -- As in `correlation_intervals`, `presence` is a whole pair's influence on r, and `slope` that of one unit of its mean.
    SELECT
        estimate, pair, human, if(rank > 1, leader, estimate) AS leader, 1e0 / (pairs * n) AS share,
        (likeness - machine_mean) / machine_sd AS x, (human - human_mean) / human_sd AS y,
        x * y - r * (x * x + y * y) / 2 AS presence, (x - r * y) / human_sd AS slope
    FROM points
    JOIN moments USING (estimate)
    WHERE r IS NOT NULL AND pairs > 3
),
paired AS MATERIALIZED (
    SELECT s.*, best.x AS best_x, best.presence - s.presence AS gap_presence, best.slope - s.slope AS gap_slope
    FROM standardised AS s
    JOIN standardised AS best ON best.estimate = s.leader AND best.pair = s.pair
),
influence AS (
    SELECT
        estimate, listener_id, item_id, point_id, false AS lone_listener, false AS lone_cell, 1 AS copies,
        share AS share_a, share AS share_b,
        share * (presence + slope * (value - human)) AS pull_a, share * (gap_presence + gap_slope * (value - human)) AS pull_b
    FROM paired
    JOIN answers USING (pair)
),
errors AS (
    -- The floors are the variances for independent pairs: Fisher's, and Pearson and Filon's for the difference.
    SELECT
        m.*, best.r AS best_r, t_critical(v.df_a) AS t,
        CASE WHEN abs(m.r) < 1 - 1e-12 THEN
            t * sqrt(greatest(v.variance_a / pow(1 - m.r * m.r, 2), 1e0 / (m.pairs - 3)))
        END AS margin,
        alike * (1 - best_r ** 2 - m.r ** 2) - best_r * m.r * (1 - best_r ** 2 - m.r ** 2 - alike ** 2) / 2 AS in_common,
        CASE WHEN m.rank > 1 THEN t * sqrt(greatest(
            v.variance_b, ((1 - best_r ** 2) ** 2 + (1 - m.r ** 2) ** 2 - 2 * in_common) / (m.pairs - 3), 0
        )) END AS gap_margin
    FROM moments AS m
    LEFT JOIN moments AS best ON best.estimate = m.leader AND m.rank > 1
    LEFT JOIN (SELECT estimate, avg(x * best_x) AS alike FROM paired GROUP BY estimate) AS p ON p.estimate = m.estimate
    LEFT JOIN ($cluster_variance) AS v ON v.estimate = m.estimate
),
rated AS NOT MATERIALIZED (SELECT estimate, pair, listener_id, value FROM points JOIN answers USING (pair))
SELECT
    $keys, pair_truth AS truth, system, rank, coalesce(pairs, 0) AS pairs, coalesce(responses, 0) AS responses,
    r AS pearson_r,
    CASE WHEN margin > 0 THEN tanh(atanh(r) - margin) END AS pearson_low,
    CASE WHEN margin > 0 THEN tanh(atanh(r) + margin) END AS pearson_high,
    best_r - r AS behind, behind - gap_margin AS behind_low, behind + gap_margin AS behind_high,
    ceiling, eer, excluded_responses
FROM (
    SELECT *, max(excluded) OVER (PARTITION BY $keys) AS excluded_responses
    FROM (SELECT * FROM entrants UNION ALL BY NAME ($excluded_counts))
)
JOIN derived.detection USING (study, system)
LEFT JOIN errors USING (estimate)
LEFT JOIN ($noise_ceiling) USING (estimate)
