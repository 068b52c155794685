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
WITH distances AS ($answer_distances)
SELECT
    $keys,
    coalesce(max(points) FILTER (measure = 'decision'), 0) AS trials,
    coalesce(max(n) FILTER (measure = 'decision'), 0) AS responses,
    max(alpha) FILTER (measure = 'decision') AS krippendorff_alpha,
    max(kappa) FILTER (measure = 'decision') AS fleiss_kappa,
    max(kappa) FILTER (measure = 'with_reasons') AS fleiss_kappa_with_reasons,
    max(alpha) FILTER (measure = 'confidence') AS confidence_alpha,
    max(alpha) FILTER (measure = 'similarity') AS similarity_alpha,
    max(alpha) FILTER (measure = 'rating') AS rating_alpha,
    max(undecided) AS non_answers,
    max(excluded) AS excluded_responses
FROM (
    SELECT * FROM ($agreement)
    UNION ALL BY NAME
    SELECT $keys, count(reason) AS undecided, count(*) FILTER (excluded) AS excluded FROM decisions GROUP BY $keys
)
GROUP BY $keys
