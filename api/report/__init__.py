"""A study's report: one self-contained page of figures, written to a file or served."""
