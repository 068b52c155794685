-- Any pick means "same", but only a pick of the target is right. A guess may also be "absent".
SELECT
    *,
    choice > 0 AS said_same,
    CASE WHEN said_same THEN 'pick' WHEN NOT said_same THEN 'absent' END AS decision,
    CASE WHEN said_same AND is_target THEN list_contains(target_positions, choice) ELSE said_same = is_target END AS correct,
    CASE
        WHEN correct OR NOT said_same THEN pair_outcome(is_target, said_same)
        WHEN NOT correct THEN CASE WHEN is_target THEN 'foil_pick' ELSE 'false_pick' END
    END AS outcome,
    1e0 / (lineup_size + 1) AS chance
FROM ($responses_to_comparisons)
WHERE task = 'lineup'
