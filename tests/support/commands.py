"""Runs earwitness commands in the test's own process, which saves a second of imports each."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

import duckdb

from earwitness.cli.main import run


@dataclass
class Outcome:
    status: int
    out: str
    err: str


class Commands:
    """`earwitness("ingest", "corpus", path, ...)` against one store.

    It checks the exit status, unless `fails` is None.
    """

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments, fails=False):
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err):
            status = run(["--store", str(self.folder), *map(str, arguments)])
        assert fails in (None, bool(status)), f"exit status {status}\n{out.getvalue()}{err.getvalue()}"
        return Outcome(status, out.getvalue(), err.getvalue())

    def sql(self, query):
        """Rows as dicts, read as a dashboard would: by DuckDB alone."""
        with duckdb.connect() as connection:
            connection.execute(f"ATTACH '{self.folder / 'analytics.duckdb'}' AS s (READ_ONLY); USE s")
            return connection.sql(query).pl().to_dicts()

    def graphql(self, query):
        """The `data` of a query that has no errors."""
        return json.loads(self("query", query).out)["data"]
