-- How far one pair leads the better of the other two, once all three are scored: the same-speaker pair where there is
-- one, and else the system's own best. A triplet that was heard in several orders has their mean.
SELECT study, task, point_id, system, 'lead' AS kind, without_float_error(avg(lead), max(size)) AS likeness
FROM (
    SELECT
        study, task, point_id, system, max(abs(likeness)) AS size,
        CASE
            WHEN count_if(is_target) = 1 THEN max(likeness) FILTER (is_target) - max(likeness) FILTER (is_target IS NOT true)
            ELSE max(likeness) - median(likeness)
        END AS lead
    FROM derived.pair_score
    WHERE task = 'odd_one_out'
    GROUP BY study, task, point_id, comparison_id, system
    HAVING count(likeness) = count(*)
)
GROUP BY study, task, point_id, system
