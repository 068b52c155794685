"""The tables that describe a fitted model."""

from .scope import Table, interval

_ESTIMATE = {
    "se": "float: Its standard error.",
    "adjusted_se": "float: That of the interval and test, without the bias of maximum likelihood.",
    "df": "float: Satterthwaite's degrees of freedom. Null means infinite.",
}
_TEST = {"statistic": "float: t, or z where `df` is null.", "p": "float: The two-sided p."}

FIT = Table(
    "ModelFit",
    "How a model was fitted.",
    family="text: `gaussian`, `logit`, `probit` or `ordinal`.",
    formula="text: The model, in lme4's notation.",
    criterion="float: The REML criterion or, outside the gaussian family, the Laplace deviance.",
    singular="bool: Whether a variance is estimated as zero, or a correlation as ±1.",
    empty_cells="text: The combinations of levels without responses, separated by semicolons.",
    warning="text: Why the estimates need care.",
)
VARIANCES = Table(
    "ModelVariance",
    "The variance of a random intercept or slope, or of the residual.",
    unit="text: What varies, or `residual`.",
    effect="text: `intercept`, or the slope's name.",
    levels="int: How many of them there are.",
    variance="float: The estimate.",
)
CORRELATIONS = Table(
    "ModelCorrelation",
    "The correlation of two random effects of one unit.",
    unit="text: What varies.",
    first="text: `intercept`, or a slope's name.",
    second="text: The other slope's name.",
    correlation="float: The estimate. Null where one of the two variances is zero.",
)
COEFFICIENTS = Table(
    "ModelCoefficient",
    "A fixed effect, or an ordinal model's threshold. A factor's first level is its reference.",
    term="text: Its name, such as `task=lineup:speaker=S01`.",
    **interval(
        "estimate", "The coefficient. It is in log odds for `logit` and `ordinal`, and in z for `probit`."
    ),
    **_ESTIMATE | _TEST,
)
TESTS = Table(
    "ModelTest",
    "A type II Wald test: a term after all that do not contain it.",
    term="text: A predictor, or an interaction such as `task:speaker`.",
    chi_square="float: Wald's χ².",
    df="int: Its degrees of freedom.",
    f="float: χ² over `df`, with the correction of `adjusted_se`.",
    denominator_df="float: F's other degrees of freedom. Null means infinite.",
    p="float: The p-value of F, which is that of χ² if `asymptotic`.",
)
MEANS = Table(
    "MarginalMean",
    "An estimated marginal mean, with equal weight on the other factors' levels, and mean covariates.",
    level="text: The level of each factor asked for, separated by commas.",
    **interval("estimate", "The mean, on the scale of the coefficients."),
    **_ESTIMATE,
    **interval(
        "probability", "A `logit` or `probit` mean as a probability, for an average listener and trial."
    ),
)
CONTRASTS = Table(
    "ModelContrast",
    "The difference of two marginal means. Its p and interval have Tukey's adjustment.",
    within="text: The level of each `within` factor, separated by commas.",
    first="text: The first mean's levels.",
    second="text: The second mean's levels.",
    **interval("estimate", "The first less the second."),
    **_ESTIMATE | _TEST,
)
