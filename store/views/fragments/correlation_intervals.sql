/*
keys = ["system", "measure", "subset"]
numbered = true

[columns]
measure = "text!: `accuracy`, `same_rate`, `similarity`, `rating`, `confidence`, `rt_ms` or `listens`."
subset = "text!: `all` trials, or only those whose truth is `same`, `different` or `spoof`."
trials = "int!: The number of points. The two orders of a pair are one point."
responses = "int!: The responses behind them that have a decision or a rating."
pearson_r = "float: Pearson's r, with scores turned so that higher means more alike."
pearson_low = "float: The lower end of its 95% interval. NULL below four points, and where r is ±1."
pearson_high = "float: The upper end."
pearson_se = "float: The standard error of Fisher's z of r."
spearman_rho = "float: Spearman's rho, with tied values given their mean rank."
spearman_low = "float: The lower end of its 95% interval."
spearman_high = "float: The upper end."
spearman_se = "float: The standard error of Fisher's z of rho."
df = "int: The intervals' degrees of freedom: the effective number of listeners, items or speakers, less one."
excluded_responses = "int!: Responses of excluded listeners, over all subsets. They are in no other column."
*/
WITH points AS MATERIALIZED (
    SELECT $keys, series, measure, point_id, responses, given, human, likeness, excluded_responses, human_rank, machine_rank
    FROM ($ranked_points)
),
moments AS MATERIALIZED (
    SELECT
        $keys, series, row_number() OVER () AS estimate,
        count(*) AS trials, sum(responses) AS responses, max(excluded_responses) AS excluded_responses,
        count(*) >= 3 AND min(human) < max(human) AND min(likeness) < max(likeness) AS defined,
        CASE WHEN defined THEN corr(human, likeness) END AS pearson_r,
        CASE WHEN defined THEN corr(human_rank, machine_rank) END AS spearman_rho,
        avg(human) AS human_mean, stddev_pop(human) AS human_sd,
        avg(likeness) AS machine_mean, stddev_pop(likeness) AS machine_sd,
        stddev_pop(human_rank) AS human_rank_sd, stddev_pop(machine_rank) AS machine_rank_sd
    FROM points
    GROUP BY $keys, series
),
standardised AS (
    -- Spearman's rho is r on the ranks.
    SELECT
        m.estimate, $keys, p.measure, p.point_id, p.human, m.human_sd, 1e0 / (m.trials * p.given) AS share,
        m.pearson_r AS r, m.spearman_rho AS rho,
        (p.likeness - m.machine_mean) / m.machine_sd AS x, (p.human - m.human_mean) / m.human_sd AS y,
        (p.machine_rank - m.trials - 1) / m.machine_rank_sd AS u, (p.human_rank - m.trials - 1) / m.human_rank_sd AS v
    FROM points AS p
    JOIN moments AS m USING ($keys, series)
    WHERE m.defined AND m.trials > 3
),
pulls AS MATERIALIZED (
    -- A response moves r through its point's presence, and through its pull on the point's mean.
    SELECT
        s.estimate, $keys, s.measure, s.point_id, s.human, share,
        x * y - r * (x * x + y * y) / 2 AS r_presence, (x - r * y) / s.human_sd AS r_slope,
        u * v - rho * (u * u + v * v) / 2 AS rho_presence, (u - rho * v) / s.human_sd AS rho_slope
    FROM standardised AS s
),
influence AS (
    SELECT
        s.estimate, o.listener_id, o.item_id, o.point_id, lone_listener, lone_cell, copies,
        share AS share_a, share AS share_b,
        share * (r_presence + r_slope * (o.value - s.human)) AS pull_a,
        share * (rho_presence + rho_slope * (o.value - s.human)) AS pull_b
    FROM ($measures) AS o
    JOIN pulls AS s USING (point_id, $keys, measure)
),
errors AS (
    -- The floors are the variances for independent trials: Fisher's, and Bonett and Wright's.
    SELECT
        m.*, v.df_a AS df,
        CASE WHEN abs(pearson_r) < 1 - 1e-12 AND df > 0 THEN sqrt(greatest(
            v.variance_a / pow(1 - pearson_r * pearson_r, 2), 1e0 / (trials - 3)
        )) END AS pearson_se,
        CASE WHEN abs(spearman_rho) < 1 - 1e-12 AND df > 0 THEN sqrt(greatest(
            v.variance_b / pow(1 - spearman_rho * spearman_rho, 2),
            (1 + spearman_rho * spearman_rho / 2) / (trials - 3)
        )) END AS spearman_se,
        t_critical(df) AS t
    FROM moments AS m
    LEFT JOIN ($cluster_variance) AS v USING (estimate)
)
SELECT
    *,
    CASE WHEN pearson_se > 0 THEN tanh(atanh(pearson_r) - t * pearson_se) END AS pearson_low,
    CASE WHEN pearson_se > 0 THEN tanh(atanh(pearson_r) + t * pearson_se) END AS pearson_high,
    CASE WHEN spearman_se > 0 THEN tanh(atanh(spearman_rho) - t * spearman_se) END AS spearman_low,
    CASE WHEN spearman_se > 0 THEN tanh(atanh(spearman_rho) + t * spearman_se) END AS spearman_high
FROM errors
JOIN ($series) USING (series)
