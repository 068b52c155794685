"""Answers about systems and embeddings, computed on request."""

__all__: list[str] = []
