"""Recognising, checking and storing trials, whatever their task."""
