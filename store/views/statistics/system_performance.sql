/*
about = "How well each system verifies speakers, over the study's trials that have a truth."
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
*/
-- SQL has no convex hull, so publishing computes these rows from `trial_scores`.
SELECT * FROM derived.detection
