-- A quotient that is NULL, not NaN or infinite, where it is undefined.
-- DuckDB 1.4.0 cannot pass a window function to a macro, so give one an alias first.
CREATE MACRO rate(part, whole) AS CAST(part AS DOUBLE) / nullif(whole, 0);

CREATE MACRO truth_word(same) AS CASE WHEN same THEN 'same' WHEN NOT same THEN 'different' END;
