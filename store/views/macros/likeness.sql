-- A score turned so that higher means more alike. Every likelihood ratio becomes its natural logarithm.
CREATE MACRO likeness(score, scale) AS CASE scale
    WHEN 'similarity' THEN score
    WHEN 'distance' THEN -score
    WHEN 'llr' THEN score
    WHEN 'log10_lr' THEN score * ln(10)
    -- A ratio of 0 has no logarithm, so it stands for the least one that a float can hold.
    WHEN 'lr' THEN ln(CASE WHEN score <= 0 THEN 5e-324 ELSE score END)
END;

-- A sum or difference of scores up to `size`, to 12 digits. Results that are equal on paper, such as 0.3 − 0.1 and
-- 0.5 − 0.3, then tie in a ranking.
CREATE MACRO without_float_error(value, size) AS
    round(value, CAST(12 - ceil(log10(greatest(size, 1e-290))) AS INTEGER));
