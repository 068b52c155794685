-- The scored pairs with a truth among the trials that listeners answered, without the catch trials.
SELECT study, task, system, comparison_id, is_target, likeness
FROM derived.pair_score
SEMI JOIN raw.response USING (trial_id)
WHERE likeness IS NOT NULL AND is_target IS NOT NULL AND a_id <> b_id
