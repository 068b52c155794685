"""Things outside the repository that some tests need."""

import os

import pytest


def provided(variable, what):
    """A setting that some tests need. They skip without it, except in CI, where they fail."""
    if not os.environ.get(variable):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"set {variable} to {what}")
    return os.environ[variable]
