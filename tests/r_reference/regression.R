# Writes voices.csv, a simulated study, and regression.json, R's answers for it and for public data.
# Run it in this folder, with EARWITNESS_TEST_DATA set: Rscript regression.R
suppressMessages({library(lmerTest); library(ordinal); library(emmeans); library(jsonlite)})
invisible(Sys.setlocale("LC_COLLATE", "C"))

set.seed(1)
pairs <- data.frame(trial = sprintf("t%02d", 1:60), a = rep(1:12, 5), truth = rep(c("different", "same"), each = 30))
pairs$b <- ifelse(pairs$truth == "same", pairs$a, (pairs$a + sample(0:10, 60, TRUE)) %% 12 + 1)
pairs$noise <- sample(c("babble", "clean", "phone"), 60, TRUE)
pairs$score <- round(rnorm(60, pairs$truth == "same"), 2)
voices <- merge(pairs, data.frame(listener = sprintf("L%02d", 1:16), age = sample(20:60, 16)))
voices <- voices[runif(nrow(voices)) < 0.9, ]
voices$number <- ave(runif(nrow(voices)), voices$listener, FUN = rank)
effect <- function(unit, sd) rnorm(60, 0, sd)[as.integer(factor(unit))]
voice <- matrix(rnorm(24, 0, 0.7), 12)
evidence <- with(voices, (voice[a, 1] + voice[b, 1]) / 2 + effect(trial, 0.4) + effect(listener, 0.5) +
  (truth == "same") * (1 + effect(listener, 0.6) + voice[a, 2]) + score * (0.3 + effect(listener, 0.25)) +
  0.4 * (noise == "clean") - 0.005 * number + rnorm(length(a)))
voices$said <- as.integer(evidence > 0.6)
voices$rating <- findInterval(evidence, c(-0.5, 0.3, 0.6, 1.8)) + 1
voices$time <- round(exp(7 + evidence / 4))
write.csv(voices, "voices.csv", row.names = FALSE, quote = FALSE)

public <- function(...) file.path(Sys.getenv("EARWITNESS_TEST_DATA"), "listeners", ...)
voxsim <- read.csv(public("voxsim", "voxsim_train_list_raw.txt"), FALSE, col.names = c("a", "b", "same", "listener", "rating"))
voxsim <- transform(voxsim, t = same - 0.5, pair = paste(pmin(a, b), pmax(a, b)), said = as.integer(rating > 3))
tables <- list(
  voices = voices,
  twins_responses = read.csv("twins_responses.csv"),
  voxsim = voxsim,
  voxsim_part = voxsim[voxsim$pair %in% unique(voxsim$pair)[1:1000], ],
  nzilbb = read.csv(public("nzilbb_pairwise", "pairwise_ratings.csv")),
  voice_parade = read.csv(public("voice_parade", "VoiceLineUp.csv"))
)

tight <- list(rhoend = 1e-9, maxfun = 1e5)
linear <- lmerControl(optimizer = "bobyqa", optCtrl = tight)

# lme4 has no notation for a unit with two members, so its matrix for `speaker` is set by hand.
with_speakers <- function(formula, rows) {
  parts <- lFormula(formula, transform(rows, speaker = a))
  parts$reTrms$Zt <- (parts$reTrms$Zt + lFormula(formula, transform(rows, speaker = b))$reTrms$Zt) / 2
  deviance <- do.call(mkLmerDevfun, parts)
  mkMerMod(environment(deviance), optimizeLmer(deviance, "bobyqa", control = tight), parts$reTrms, parts$fr)
}

fitted <- function(formula, rows, family) {
  mixed <- length(findbars(formula)) > 0
  if ("speaker" %in% all.vars(formula)) return(with_speakers(formula, rows))
  if (family == "gaussian") return(if (mixed) lmer(formula, rows, control = linear) else lm(formula, rows))
  if (family == "ordinal") {
    rows[[all.vars(formula)[1]]] <- factor(rows[[all.vars(formula)[1]]], ordered = TRUE)
    if (!mixed) return(do.call("clm", list(formula, data = rows)))
    # At its default tolerance, clmm may not update the random effects between the steps of its numerical Hessian.
    return(do.call("clmm", list(formula, data = rows, control = clmm.control(gradTol = 1e-9, maxIter = 200))))
  }
  if (!mixed) return(glm(formula, binomial(family), rows, control = list(epsilon = 1e-14)))
  glmer(formula, rows, binomial(family), glmerControl("bobyqa", tolPwrss = 1e-13, optCtrl = list(rhoend = 1e-7, maxfun = 1e5)))
}

answers <- function(table, family, formula, means = NULL) {
  message(table, " ", family, " ", formula)
  model <- suppressMessages(fitted(as.formula(formula), tables[[table]], family))
  found <- coef(summary(model))
  answer <- list(
    table = table, family = family, formula = formula,
    criterion = -2 * as.numeric(if (class(model)[1] == "lm") logLik(model, REML = TRUE) else logLik(model)),
    coefficients = data.frame(term = rownames(found), estimate = found[, 1], se = found[, 2], row.names = NULL)
  )
  if (inherits(model, "merMod")) answer$singular <- isSingular(model)
  if (inherits(model, "glmerMod") && !is.null(model@optinfo$conv$lme4$code)) answer$unconverged <- TRUE
  if (inherits(model, c("merMod", "clmm"))) {
    blocks <- VarCorr(model)
    answer$variances <- I(sort(unname(unlist(lapply(blocks, diag)))))
    answer$covariances <- I(sort(unname(unlist(lapply(blocks, function(block) block[lower.tri(block)])))))
  }
  if (inherits(model, "lmerModLmerTest")) answer$coefficients[c("df", "p")] <- found[, c("df", "Pr(>|t|)")]
  if (!is.null(means)) {
    answer$of <- means
    answer$means <- as.data.frame(suppressMessages(emmeans(model, means, data = tables[[table]], lmer.df = "satterthwaite")))[2:3]
    if (family == "gaussian") {
      answer$tests <- cbind(anova(model, type = 2)[c("NumDF", "DenDF", "F value")], car::Anova(model)["Chisq"])
    }
  }
  answer
}

cases <- list(
  list("voices", "gaussian", "rating ~ truth * score + noise + (1 + truth | listener) + (1 | trial)", "noise"),
  list("voices", "gaussian", "log(time) ~ truth + scale(score) + age + (1 + truth + score | listener) + (1 | trial)"),
  list("voices", "gaussian", "rating ~ score + number + (1 + score || listener) + (1 | trial)"),
  list("voices", "gaussian", "rating ~ truth * noise + (1 + noise | listener) + (1 | trial)", "noise"),
  list("voices", "gaussian", "rating ~ 0 + truth + truth:score + (0 + truth | listener) + (1 | a/trial)"),
  list("voices", "gaussian", "rating ~ truth/noise + (1 | listener) + (1 | listener:truth) + (1 | trial)"),
  list("voices", "gaussian", "rating ~ truth + (1 + truth | listener) + (1 | trial) + (1 + truth | speaker)"),
  list("voices", "gaussian", "rating ~ (truth + noise + score)^2 - truth:score"),
  list("voices", "logit", "said ~ truth + score + (1 + truth | listener) + (1 | trial)", "truth"),
  list("voices", "logit", "said ~ truth + noise + (1 + noise | listener) + (1 | trial)"),
  list("voices", "logit", "said ~ truth * score + number"),
  list("voices", "probit", "said ~ truth + score + (1 + truth | listener) + (1 | trial)", "truth"),
  list("voices", "probit", "said ~ score + (1 + score || listener) + (1 | trial)"),
  list("voices", "probit", "said ~ truth * noise"),
  list("voices", "ordinal", "rating ~ truth + score + (1 + truth | listener) + (1 | trial)", "truth"),
  list("voices", "ordinal", "rating ~ noise + score + (1 | listener) + (1 | trial)", "noise"),
  list("voices", "ordinal", "rating ~ truth * score + noise"),
  list("twins_responses", "gaussian", "confidence ~ type + (1 + type | listener) + (1 + type | pair) + (1 | trial)", "type"),
  list("voxsim", "gaussian", "rating ~ t + (1 | listener) + (1 | pair)"),
  list("voxsim", "gaussian", "rating ~ t + (1 + t | listener) + (1 | pair)"),
  list("voxsim_part", "logit", "said ~ t + (1 + t | listener)"),
  list("voxsim_part", "probit", "said ~ t + (1 + t | listener) + (1 | pair)"),
  list("voxsim_part", "ordinal", "rating ~ t + (1 + t | listener) + (1 | pair)"),
  list("nzilbb", "gaussian", "enteredResponse ~ count + (1 | workerId) + (1 | pair_id_unordered)"),
  list("nzilbb", "gaussian", "enteredResponse ~ scale(count) + (1 + scale(count) | workerId) + (1 | pair_id_unordered)"),
  list("voice_parade", "logit", "acc ~ TP * exposure + age"),
  list("voice_parade", "ordinal", "conf ~ acc + log(rt)")
)
write_json(lapply(cases, do.call, what = answers), "regression.json", auto_unbox = TRUE, digits = I(9))
