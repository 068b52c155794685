-- Each point beside each system's score, once among all trials and once among those of its truth, with both ranks.
-- Lineups with and without the target are scored on two scales, and so are never among all trials together.
-- The first rank of a tie plus its last is twice the mean rank.
SELECT
    $keys, system, measure, subset, point_id, responses, given, human, likeness, excluded_responses,
    rank() OVER by_human + count(*) OVER by_human AS human_rank,
    rank() OVER by_machine + count(*) OVER by_machine AS machine_rank
FROM (
    SELECT h.*, m.system, m.likeness, s.subset
    FROM ($point_means) AS h
    JOIN derived.point_score AS m ON m.point_id = h.point_id
    JOIN (
        VALUES ('all', 'same'), ('all', 'different'), ('all', 'spoof'), ('all', NULL),
            ('same', 'same'), ('different', 'different'), ('spoof', 'spoof')
    ) AS s (subset, truth) ON s.truth IS NOT DISTINCT FROM h.point_truth
    WHERE m.one_scale OR s.subset = s.truth
)
WINDOW
    by_human AS (PARTITION BY $keys, system, measure, subset ORDER BY human),
    by_machine AS (PARTITION BY $keys, system, measure, subset ORDER BY likeness)
