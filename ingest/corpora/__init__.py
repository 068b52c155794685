"""Checking and storing a corpus, and what other tools computed for it."""
