"""Checking and storing a study: its trials, listeners, responses and imported scores."""
