"""Regression with crossed random effects, from a formula to the tests that follow a fit."""

from .fit import MixedFit
from .regress import regress
from .wald import coefficient_table, marginal_means, tukey_contrasts, type_two_tests

__all__ = ["MixedFit", "coefficient_table", "marginal_means", "regress", "tukey_contrasts", "type_two_tests"]
