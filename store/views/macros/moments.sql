-- An aggregate: the number, mean and SD of a column's values.
CREATE MACRO moments(x) AS {'n': count(x), 'mean': avg(x), 'sd': stddev_pop(x)};
