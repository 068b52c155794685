/*
about = "How alike listeners found each two speakers, in any task. Each pair that was heard has one row."
by = ["study", "task"]
keys = ["speaker_a", "speaker_b"]
order = ["study", "task", "speaker_a", "speaker_b", "corpus_a", "corpus_b"]

[columns]
speaker_a = "text!: The speaker whose key sorts first."
speaker_b = "text!: The other speaker."
likeness = """float!: From 0 to 1: the mean rating's place on its scale, else the share of answers that said same, \
grouped the two, picked one for the other in a lineup, or picked the third voice of their triplet."""
responses = "int!: The answers behind it. One counts for each pair of the two speakers' recordings that it is about."
corpus_a = "text!: The first speaker's corpus."
corpus_b = "text!: The other's corpus."
excluded_responses = "int!: Responses of excluded listeners in the whole task. They are in no other column."
*/
WITH pairs AS (
    SELECT
        $keys, least(speaker_a_id, speaker_b_id) AS low, greatest(speaker_a_id, speaker_b_id) AS high,
        round(avg(likeness), 12) AS likeness, count(*) AS responses
    FROM ($pair_likeness)
    WHERE speaker_a_id <> speaker_b_id
    GROUP BY ALL
),
counted AS (
    SELECT *, max(excluded) OVER (PARTITION BY $keys) AS excluded_responses
    FROM (SELECT * FROM pairs UNION ALL BY NAME ($excluded_counts))
),
named AS (
    SELECT c.*, least(x.name, y.name) AS a, greatest(x.name, y.name) AS b
    FROM counted AS c
    JOIN (SELECT speaker_id, {'key': speaker, 'corpus': corpus} AS name FROM speakers) AS x ON x.speaker_id = c.low
    JOIN (SELECT speaker_id, {'key': speaker, 'corpus': corpus} AS name FROM speakers) AS y ON y.speaker_id = c.high
)
SELECT *, a.key AS speaker_a, b.key AS speaker_b, a.corpus AS corpus_a, b.corpus AS corpus_b FROM named
