"""Linear and logistic models with crossed random intercepts, and the tests that follow a fit."""

from .fit import MixedFit
from .fixed_effects import FixedEffects, fixed_effects
from .linear import fit_linear
from .logistic import fit_logistic
from .wald import coefficient_table, marginal_means, tukey_contrasts, type_two_tests

__all__ = [
    "FixedEffects",
    "MixedFit",
    "coefficient_table",
    "fit_linear",
    "fit_logistic",
    "fixed_effects",
    "marginal_means",
    "tukey_contrasts",
    "type_two_tests",
]
