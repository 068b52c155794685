CREATE MACRO outcome(task, is_target, said_same, correct) AS CASE
    WHEN correct IS NULL THEN NULL
    WHEN correct THEN CASE WHEN is_target THEN 'hit' ELSE 'correct_rejection' END
    WHEN NOT said_same THEN 'miss'
    WHEN is_target THEN 'foil_pick'
    WHEN task = 'lineup' THEN 'false_pick'
    ELSE 'false_alarm'
END;
