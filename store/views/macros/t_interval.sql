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
CREATE MACRO rate_low(p, margin, df) AS CASE
    WHEN p = 0 THEN 0e0
    WHEN p = 1 THEN pow(0.025e0, 1e0 / (df + 1))
    ELSE p / (p + (1 - p) * exp(margin / (p * (1 - p))))
END;

CREATE MACRO rate_high(p, margin, df) AS 1 - rate_low(1 - p, margin, df);
