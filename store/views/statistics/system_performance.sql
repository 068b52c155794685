/*
about = "How well each system verifies speakers, over the study's bona fide trials that have a truth, and against spoofs."
keys = ["study", "system"]

[columns]
targets = "int!: Scored same-speaker pairs."
nontargets = "int!: Scored different-speaker pairs."
unscored = "int!: Pairs with a truth but no score from this system. They are in no other column."
eer = "float: The equal error rate, interpolated on the ROC."
eer_hull = "float: The equal error rate on the ROC's convex hull."
min_dcf = "float: The least normalised detection cost, with a target prior of 0.05."
cllr = "float: The log-likelihood-ratio cost, in bits. Only for a system whose scores are likelihood ratios."
min_cllr = "float: That cost after ideal calibration."
spoofs = "int!: Scored pairs with a spoof. They are in none of the columns above."
spoof_eer = "float: The equal error rate of the same-speaker pairs against the spoofs."
spoof_accept_rate = "float: The share of spoofs accepted at the equal-error threshold of the bona fide pairs."
*/
-- SQL has no convex hull, so publishing computes these rows from `trial_scores`.
SELECT * FROM derived.detection
