/*
about = "How far listeners agree with each other, over the trials that two or more of them answered."
by = ["study", "task"]
shared = ["non_answers", "excluded_responses"]

[columns]
trials = "int!: Trials with decisions from two or more listeners. The two orders of a pair are one trial."
responses = "int!: The decisions on those trials."
krippendorff_alpha = "float: Krippendorff's nominal alpha on the decisions. NULL if only one answer was ever given."
fleiss_kappa = "float: Fleiss' kappa on the decisions."
fleiss_kappa_with_reasons = "float: Fleiss' kappa, with each kind of non-answer as a category too."
confidence_alpha = "float: Krippendorff's ordinal alpha on confidence."
similarity_alpha = "float: Krippendorff's interval alpha on similarity."
rating_alpha = "float: Krippendorff's interval alpha on ratings."
*/
WITH categories AS (
    -- How often each answer was given to each trial, once among decisions and once with the non-answers.
    SELECT
        $keys, with_reasons, point_id, answer, count(*) AS given,
        sum(count(*)) OVER trial AS raters,
        min(min(listener_id)) OVER trial < max(max(listener_id)) OVER trial AS shared
    FROM (
        SELECT
            $keys, point_id, listener_id, said_same,
            coalesce(CAST(choice AS VARCHAR), decision, '?' || reason) AS answer
        FROM decisions
        WHERE NOT excluded
    )
    JOIN (VALUES (false), (true)) AS kinds (with_reasons) ON with_reasons OR said_same IS NOT NULL
    GROUP BY $keys, with_reasons, point_id, answer
    WINDOW trial AS (PARTITION BY $keys, with_reasons, point_id)
),
nominal AS (
    SELECT
        $keys, with_reasons, round(sum(trial_share)) AS trials, sum(total) AS n,
        1 - rate((n - 1) * (n - sum(matches)), n * n - sum(total * total)) AS alpha,
        sum(total * total) / (n * n) AS expected,
        rate(sum(agreement) / trials - expected, 1 - expected) AS kappa
    FROM (
        SELECT
            $keys, with_reasons, CAST(sum(given) AS DOUBLE) AS total, sum(given / raters) AS trial_share,
            sum(given * (given - 1) / (raters - 1)) AS matches,
            sum(given * (given - 1) / (raters * (raters - 1))) AS agreement
        FROM categories
        WHERE shared
        GROUP BY $keys, with_reasons, answer
    )
    GROUP BY $keys, with_reasons
),
levels AS (
    SELECT
        $keys, measure, point_id, value, count(*) AS given,
        min(min(listener_id)) OVER trial < max(max(listener_id)) OVER trial AS shared
    FROM ($measures)
    WHERE measure IN ('confidence', 'similarity', 'rating')
    GROUP BY $keys, measure, point_id, value
    WINDOW trial AS (PARTITION BY $keys, measure, point_id)
),
scaled AS (
    -- Ordinal alpha is interval alpha on mean ranks.
    SELECT
        $keys, measure,
        CASE WHEN min(least_x) < max(most_x) THEN
            1 - (sum(n) - 1) * sum((n * squares - total * total) / (n - 1)) / (sum(n) * sum(squares) - pow(sum(total), 2))
        END AS scale_alpha
    FROM (
        SELECT
            $keys, measure, sum(given) AS n, sum(given * x) AS total, sum(given * x * x) AS squares,
            min(x) AS least_x, max(x) AS most_x
        FROM (
            SELECT
                *,
                CASE WHEN measure = 'confidence' THEN sum(given) OVER (PARTITION BY $keys, measure ORDER BY value)
                        - sum(given) OVER (PARTITION BY $keys, measure, value) / 2 ELSE value END AS x
            FROM levels
            WHERE shared
        )
        GROUP BY $keys, measure, point_id
    )
    GROUP BY $keys, measure
)
SELECT
    $keys,
    coalesce(max(trials) FILTER (NOT with_reasons), 0) AS trials,
    coalesce(max(n) FILTER (NOT with_reasons), 0) AS responses,
    max(alpha) FILTER (NOT with_reasons) AS krippendorff_alpha,
    max(kappa) FILTER (NOT with_reasons) AS fleiss_kappa,
    max(kappa) FILTER (with_reasons) AS fleiss_kappa_with_reasons,
    max(scale_alpha) FILTER (measure = 'confidence') AS confidence_alpha,
    max(scale_alpha) FILTER (measure = 'similarity') AS similarity_alpha,
    max(scale_alpha) FILTER (measure = 'rating') AS rating_alpha,
    max(undecided) AS non_answers,
    max(excluded) AS excluded_responses
FROM (
    SELECT * FROM nominal
    UNION ALL BY NAME SELECT * FROM scaled
    UNION ALL BY NAME
    SELECT $keys, count(reason) AS undecided, count(*) FILTER (excluded) AS excluded FROM decisions GROUP BY $keys
)
GROUP BY $keys
