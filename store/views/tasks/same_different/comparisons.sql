/* inputs.trial = "*" */
-- A trial is one pair. Its two orders are one item.
SELECT id AS comparison_id, *, true AS pair_is_item FROM $trial WHERE task = 'same_different'
