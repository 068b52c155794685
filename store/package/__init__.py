"""A whole study as a Frictionless Data Package: what `export package` writes and `ingest package` loads."""
