/*
about = "How often each confidence, similarity and rating was given, in each condition."
by = ["study", "task", "condition"]
keys = ["measure", "value"]

[columns]
measure = "text!: `confidence`, `similarity` or `rating`."
value = "float!: The value on that scale."
responses = "int!: Responses with this value. A sort has one confidence, and a similarity for each pair."
share = "float!: Those over all the condition's responses that have the measure."
excluded_responses = "int!: Responses of excluded listeners in the whole condition. They are in no other column."
*/
SELECT
    $keys, measure, value, responses,
    responses / sum(responses) OVER (PARTITION BY $keys, measure) AS share,
    max(excluded) OVER (PARTITION BY $keys) AS excluded_responses
FROM (
    SELECT $keys, measure, value, count(*) AS responses
    FROM (
        SELECT
            $keys, unnest(['confidence', 'similarity', 'rating']) AS measure,
            unnest([confidence, similarity, rating]) AS value
        FROM ($counted_once)
    )
    WHERE value IS NOT NULL
    GROUP BY ALL
    UNION ALL BY NAME ($excluded_counts)
)
QUALIFY measure IS NOT NULL
