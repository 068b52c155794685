-- Two recordings in one group mean "same". A guess would group as many of the pairs as this sort does.
SELECT
    r.* REPLACE (
        NULL AS rating,
        CASE WHEN a.group_label IS NULL OR b.group_label IS NULL THEN coalesce(r.reason, 'unplaced') END AS reason
    ),
    a.group_label = b.group_label AS said_same,
    truth_word(said_same) AS decision,
    CAST(said_same AS DOUBLE) AS identified,
    said_same = is_target AS correct,
    pair_outcome(is_target, said_same) AS outcome,
    abs(
        CAST(NOT is_target AS INTEGER) - avg(CAST(said_same AS INTEGER)) OVER (PARTITION BY study, task, r.response_id)
    ) AS chance
FROM ($responses_to_comparisons) AS r
LEFT JOIN raw.placement AS a ON a.response_id = r.response_id AND a.utterance_id = r.a_id
LEFT JOIN raw.placement AS b ON b.response_id = r.response_id AND b.utterance_id = r.b_id
WHERE task = 'sort'
