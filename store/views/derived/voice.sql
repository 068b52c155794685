-- The readable names of each utterance.
SELECT u.id AS utterance_id, u.speaker_id, c.name AS corpus, u.key AS utterance, s.key AS speaker
FROM raw.utterance AS u
JOIN raw.corpus AS c ON c.id = u.corpus_id
LEFT JOIN raw.speaker AS s ON s.id = u.speaker_id
