"""Tests, models and intervals of listeners' responses, computed on request.

Each analysis raises UserError for an unknown name. Where a statistic is undefined, its values are null, and
the column `reason` says why.
"""

from .correlations import correlation_tests, obrien_correlation
from .groups import compare_groups
from .listeners import listener_ranking, noise_ceiling, same_different_d_prime, type_two_auc
from .models import linear_model, logistic_model, obrien_model
from .systems import compare_systems, discrimination, human_threshold, system_roc

__all__ = [
    "compare_groups",
    "compare_systems",
    "correlation_tests",
    "discrimination",
    "human_threshold",
    "linear_model",
    "listener_ranking",
    "logistic_model",
    "noise_ceiling",
    "obrien_correlation",
    "obrien_model",
    "same_different_d_prime",
    "system_roc",
    "type_two_auc",
]
