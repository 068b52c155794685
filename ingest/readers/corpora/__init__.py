"""A reader for each way of laying out a corpus. Each yields the standard corpus table."""
