"""Tests, models and intervals of listeners' responses, computed on request."""

__all__: list[str] = []
