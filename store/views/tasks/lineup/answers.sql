-- Any pick means "same", but only a pick of the target is right. A guess may also be "absent".
SELECT
    *,
    choice > 0 AS said_same,
    CASE WHEN said_same THEN 'pick' WHEN NOT said_same THEN 'absent' END AS decision,
    CASE WHEN said_same AND is_target THEN list_contains(target_positions, choice) ELSE said_same = is_target END AS correct,
    CASE
        WHEN correct OR NOT said_same THEN pair_outcome(is_target, said_same)
        WHEN NOT correct AND is_target THEN 'foil_pick'
        WHEN NOT correct AND choice = suspect_position THEN 'suspect_pick'
        WHEN NOT correct THEN 'false_pick'
    END AS outcome,
    -- Without a designated suspect, any of the voices is as likely as another to have been the suspect.
    CASE
        WHEN is_target THEN CAST(correct AS DOUBLE)
        ELSE coalesce(CAST(choice = suspect_position AS DOUBLE), CAST(said_same AS DOUBLE) / lineup_size)
    END AS identified,
    1e0 / (lineup_size + 1) AS chance
FROM ($responses_to_comparisons)
WHERE task = 'lineup'
