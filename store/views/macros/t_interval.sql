-- The 97.5th percentile of Student's t, to within 1e-5. From 10 degrees of freedom it is Fisher's series in 1/df.
CREATE MACRO t_critical(df) AS CASE
    WHEN df >= 10 THEN
        1.959963985e0 + (2.372271230e0 + (2.822498616e0 + (2.555849679e0 + 1.589534053e0 / df) / df) / df) / df
    WHEN df >= 1 THEN [
        12.706204736e0, 4.302652730e0, 3.182446305e0, 2.776445105e0, 2.570581836e0,
        2.446911851e0, 2.364624252e0, 2.306004135e0, 2.262157163e0
    ][CAST(df AS BIGINT)]
END;

-- The lower end of a rate's 95% interval, on the logit scale. A rate of 0 or 1 says nothing of how much listeners
-- and items differ, so it gets the exact binomial bound for as many responses as there are clusters.
CREATE MACRO rate_low(p, se, df) AS CASE
    WHEN p IS NULL OR df IS NULL THEN NULL
    WHEN p = 0 OR df = 0 THEN 0e0
    WHEN p = 1 THEN pow(0.025e0, 1e0 / (df + 1))
    ELSE p / (p + (1 - p) * exp(t_critical(df) * se / (p * (1 - p))))
END;

CREATE MACRO rate_high(p, se, df) AS 1 - rate_low(1 - p, se, df);

-- Degrees of freedom are rounded, as `t_critical` takes whole numbers only.
CREATE MACRO whole_df(df) AS CASE WHEN df IS NOT NULL THEN greatest(CAST(floor(df + 0.500001e0) AS BIGINT), 1) END;

-- The degrees of freedom of a sum of two statistics that rest on the same clusters, from the variance of each.
CREATE MACRO joint_df(variance_a, df_a, variance_b, df_b) AS coalesce(
    whole_df(pow((variance_a + variance_b) / (variance_a / sqrt(df_a) + variance_b / sqrt(df_b)), 2)), df_a, df_b
);

-- The variance of a rate of n independent responses, or 0 if there are none.
CREATE MACRO binomial(p, n) AS coalesce(p * (1 - p) / nullif(n, 0), 0);

-- The same from a rate that has gained half a response, where each response counts as 0 or as `most`.
CREATE MACRO corrected_binomial(p, most, n) AS p * (most - p) * (n + 1) / (n * n);

-- How fast the z of such a rate changes with the plain rate.
CREATE MACRO probit_slope(z, n) AS sqrt(2 * pi()) * exp(z * z / 2) * n / (n + 1);
