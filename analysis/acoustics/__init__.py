"""Acoustic analysis of speech, on NumPy arrays: no files, no store and no torch."""
