/*
[inputs]
distances = "$keys, measure, given, raters, near, far"  # from $answer_distances
*/
-- Krippendorff's alpha weighs each response the same, and Fleiss' kappa each point.
SELECT
    $keys, measure, round(sum(given / raters)) AS points, sum(given) AS n,
    sum(given * near) / n AS observed, sum(given * near / raters) / points AS observed_by_point,
    sum(given * far) / n AS expected,
    1 - rate(observed * (n - 1) / n, expected) AS alpha, 1 - rate(observed_by_point, expected) AS kappa
FROM $distances
GROUP BY $keys, measure
