SELECT *, 0 AS position, true AS listed FROM derived.comparison WHERE task = 'same_different' AND b_id IS NOT NULL
