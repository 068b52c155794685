CREATE MACRO pair_outcome(is_target, said_same) AS CASE
    WHEN is_target = said_same THEN CASE WHEN is_target THEN 'hit' ELSE 'correct_rejection' END
    WHEN is_target <> said_same THEN CASE WHEN is_target THEN 'miss' ELSE 'false_alarm' END
END;
