-- Each point beside each system's score, once among all trials and once among those of its truth, with both ranks.
-- Lineups with and without the target are scored on two scales, and so are never among all trials together.
-- The first rank of a tie plus its last is twice the mean rank.
SELECT
    $keys, series, measure, point_id, responses, given, human, likeness, excluded_responses,
    rank() OVER by_human + count(*) OVER by_human AS human_rank,
    rank() OVER by_machine + count(*) OVER by_machine AS machine_rank
FROM (
    SELECT h.*, system, likeness, unnest([CASE WHEN one_scale THEN 'all' END, point_truth]) AS subset
    FROM ($point_means) AS h
    JOIN derived.point_score USING (point_id)
)
JOIN ($series) USING (system, measure, subset)
WINDOW
    by_human AS (PARTITION BY $keys, series ORDER BY human),
    by_machine AS (PARTITION BY $keys, series ORDER BY likeness)
