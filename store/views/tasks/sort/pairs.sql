SELECT *, 0 AS position, false AS listed FROM derived.comparison WHERE task = 'sort'
