-- A sort decides each pair of its recordings.
SELECT * FROM ($item_pairs) WHERE task = 'sort'
