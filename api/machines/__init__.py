"""Answers about systems and embeddings, computed on request."""
