/* inputs.trial = "study_id, task" */
-- A sort decides each pair of its recordings. Where a study has one sort, only its pairs stand for other voices.
SELECT *, study_id IN (SELECT study_id FROM $trial WHERE task = 'sort' GROUP BY ALL HAVING count(*) = 1) AS pair_is_item
FROM ($item_pairs)
WHERE task = 'sort'
