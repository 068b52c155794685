"""Pure functions on arrays and frames. No files, no database."""
