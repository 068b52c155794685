/*
about = "How often two recordings were put in one group, over the sorts that placed both. Each pair has one row."
by = ["study", "task"]
numbered = true
keys = ["corpus_a", "stimulus_a", "corpus_b", "stimulus_b"]

[columns]
corpus_a = "text!: The first recording's corpus."
stimulus_a = "text!: The recording whose corpus and key sort first."
speaker_a = "text: Its speaker, if known."
corpus_b = "text!: The second recording's corpus."
stimulus_b = "text!: The other recording."
speaker_b = "text: Its speaker, if known."
sorts = "int!: The sorts that placed both."
together = "int!: Those that put them in one group."
rate = "float!: Together over sorts."
rate_low = "float: The lower end of its 95% interval, over listeners."
rate_high = "float: The upper end."
excluded_responses = "int!: Pairs sorted by excluded listeners in the whole study. They are in no other column."
*/
WITH observed AS (
    SELECT
        $keys, listener_id, 0 AS item_id, 0 AS point_id, false AS lone_listener, false AS lone_cell, 1 AS copies,
        pair AS measure, CAST(said_same AS DOUBLE) AS value
    FROM decisions
    JOIN (
        SELECT comparison_id, {'low': least(a_id, b_id), 'high': greatest(a_id, b_id)} AS pair FROM derived.comparison
    ) USING (comparison_id)
    WHERE task = 'sort' AND said_same IS NOT NULL
),
counted AS (
    SELECT *, max(excluded) OVER (PARTITION BY $keys) AS excluded_responses
    FROM (SELECT * FROM ($clustered_means) UNION ALL BY NAME ($excluded_counts))
),
named AS (
    SELECT c.*, least(x.voice, y.voice) AS a, greatest(x.voice, y.voice) AS b
    FROM counted AS c
    JOIN (SELECT utterance_id, {'corpus': corpus, 'key': utterance, 'speaker': speaker} AS voice FROM derived.voice) AS x
        ON x.utterance_id = c.measure.low
    JOIN (SELECT utterance_id, {'corpus': corpus, 'key': utterance, 'speaker': speaker} AS voice FROM derived.voice) AS y
        ON y.utterance_id = c.measure.high
)
SELECT
    $keys, a.corpus AS corpus_a, a.key AS stimulus_a, a.speaker AS speaker_a,
    b.corpus AS corpus_b, b.key AS stimulus_b, b.speaker AS speaker_b,
    n AS sorts, round(n * mean) AS together, mean AS rate,
    rate_low(mean, se, df) AS rate_low, rate_high(mean, se, df) AS rate_high, excluded_responses
FROM named
