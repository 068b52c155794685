"""Tests, models and intervals of listeners' responses, computed on request.

Each analysis raises UserError for an unknown name. Where a statistic is undefined, its values are null, and
the column `reason` says why.
"""
