"""analytics.duckdb: its views, and how it is built and swapped in."""
