/*
[inputs]
influence = "estimate, listener_id, item_id, point_id, lone_listener, lone_cell, copies, pull_a, share_a, pull_b, share_b"
*/
-- For each `estimate` and `kind` of cluster, sums over each two responses that share a cluster: of the products of
-- their pulls (`aa`, `ab`, `bb`), and of the products of their shares (`tied_…`).
-- The speakers' kinds, `main`, `voice` and `two_voices`, count only responses to different items.
WITH pulls AS MATERIALIZED (FROM $influence),
by_point AS MATERIALIZED (
    SELECT
        estimate, item_id, point_id, sum(copies * pull_a) AS pull_a, sum(copies * share_a) AS share_a,
        sum(copies * pull_b) AS pull_b, sum(copies * share_b) AS share_b
    FROM pulls
    GROUP BY ALL
),
by_speaker AS MATERIALIZED (
    SELECT
        estimate, item_id, kind, sign, speaker_id, partner_id, first_id,
        sum(pull_a) AS pull_a, sum(share_a) AS share_a, sum(pull_b) AS pull_b, sum(share_b) AS share_b
    FROM by_point
    JOIN derived.speaker_cluster USING (point_id)
    GROUP BY ALL
),
fixed AS MATERIALIZED (
    -- A main speaker who is in all the responses is what the estimate is about, and so no source of error.
    SELECT estimate, speaker_id, sum(share_a) > 1 - 1e-9 AS in_a, sum(share_b) > 1 - 1e-9 AS in_b
    FROM by_speaker
    WHERE kind = 'main' AND sign = 1
    GROUP BY ALL
    HAVING in_a OR in_b
),
sampled AS NOT MATERIALIZED (
    SELECT s.* REPLACE (
        if(one.in_a OR other.in_a, 0, pull_a) AS pull_a, if(one.in_a OR other.in_a, 0, share_a) AS share_a,
        if(one.in_b OR other.in_b, 0, pull_b) AS pull_b, if(one.in_b OR other.in_b, 0, share_b) AS share_b
    )
    FROM by_speaker AS s
    LEFT JOIN fixed AS one ON one.estimate = s.estimate AND one.speaker_id = s.speaker_id AND s.kind = 'main'
    LEFT JOIN fixed AS other ON other.estimate = s.estimate AND other.speaker_id = s.partner_id AND s.kind = 'main'
),
clusters AS (
    -- A caller may mark a row as its listener's only one, or as their only one for the item (its cell). Such a row is
    -- its cluster's total already, so it skips the grouping, which for millions of rows is most of the work.
    -- A listener's only row may stand for several `copies`, each from another listener.
    SELECT estimate, 'listener' AS kind, copies AS times, true AS whole, pull_a, share_a, pull_b, share_b
    FROM pulls WHERE lone_listener
    UNION ALL
    SELECT estimate, 'listener', 1, true, sum(pull_a), sum(share_a), sum(pull_b), sum(share_b)
    FROM pulls WHERE NOT lone_listener GROUP BY estimate, listener_id
    UNION ALL
    SELECT estimate, 'cell', copies, true, pull_a, share_a, pull_b, share_b FROM pulls WHERE lone_cell
    UNION ALL
    SELECT estimate, 'cell', 1, true, sum(pull_a), sum(share_a), sum(pull_b), sum(share_b)
    FROM pulls WHERE NOT lone_cell GROUP BY estimate, listener_id, item_id
    UNION ALL
    SELECT estimate, 'item', 1, true, sum(pull_a), sum(share_a), sum(pull_b), sum(share_b)
    FROM by_point GROUP BY estimate, item_id
    UNION ALL
    SELECT estimate, kind, sign, true, sum(pull_a), sum(share_a), sum(pull_b), sum(share_b)
    FROM sampled
    GROUP BY estimate, kind, sign, speaker_id, partner_id, first_id
    UNION ALL
    -- Items have counted the ties within them, so each speaker's part of an item is taken away. It is no `whole` cluster.
    SELECT estimate, kind, -sign, false, pull_a, share_a, pull_b, share_b FROM sampled
)
SELECT
    estimate, kind, sum(abs(times)) AS clusters,
    sum(if(share_a > 0, abs(times), 0)) AS clusters_a, sum(if(share_b > 0, abs(times), 0)) AS clusters_b,
    sum(times * pull_a * pull_a) AS aa, sum(times * pull_a * pull_b) AS ab, sum(times * pull_b * pull_b) AS bb,
    sum(times * share_a * share_a) AS tied_aa,
    sum(times * share_a * share_b) AS tied_ab,
    sum(times * share_b * share_b) AS tied_bb,
    sum(if(whole AND times > 0, times * share_a, 0)) AS memberships_a,
    sum(if(whole AND times > 0, times * share_b, 0)) AS memberships_b,
    sum(if(whole, times * share_a * share_a, 0)) AS squares_a,
    sum(if(whole, times * share_b * share_b, 0)) AS squares_b,
    sum(if(whole, times * share_a * share_a * share_a * share_a, 0)) AS fourths_a,
    sum(if(whole, times * share_b * share_b * share_b * share_b, 0)) AS fourths_b
FROM clusters
GROUP BY estimate, kind
