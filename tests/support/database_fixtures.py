"""Fresh stores on either database.

`pytest --postgres` repeats on PostgreSQL the tests that use `store_folder`, except the slow ones.
A test that asks for `each_database` runs on both in the ordinary pass, and one that asks for
`sqlite_only` is never repeated.
"""

import secrets

import pytest
import sqlalchemy as sa
from provided import provided

from earwitness.store.address import without_secrets
from earwitness.store.database import Database
from earwitness.store.layout import ADDRESS


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="repeat the store tests on PostgreSQL")


@pytest.hookimpl(tryfirst=True)  # before `-m` reads the marks
def pytest_collection_modifyitems(config, items):
    if config.getoption("postgres"):
        config.hook.pytest_deselected(items=[item for item in items if not repeated(item)])
        items[:] = filter(repeated, items)
    for item in items:
        if item.get_closest_marker("lengthy"):
            item.add_marker("slow")


def repeated(item):
    fixtures = {"store_folder", "each_database", "sqlite_only"} & set(getattr(item, "fixturenames", ()))
    return fixtures == {"store_folder"} and not item.get_closest_marker("slow")


class Server:
    """Makes databases on the test server. `url` has the password, and those that it hands out do not."""

    def __init__(self, url):
        self.url = url
        self.made = []

    def execute(self, statement):
        with Database(self.url).connect() as connection:
            connection.exec_driver_sql(statement)

    def create(self, options=""):
        self.made.append(f"earwitness_test_{secrets.token_hex(6)}")
        self.execute(f"CREATE DATABASE {self.made[-1]} {options}")
        return without_secrets(self.url.set(database=self.made[-1]))

    def drop_all(self):
        while self.made:
            self.execute(f"DROP DATABASE IF EXISTS {self.made.pop()} WITH (FORCE)")


@pytest.fixture
def postgres(monkeypatch):
    """The test server, with its password in the environment, as a user would have it."""
    server = Server(sa.make_url(provided("EARWITNESS_TEST_POSTGRES", "what `.ci/postgres start` prints")))
    if server.url.password:
        monkeypatch.setenv("PGPASSWORD", server.url.password)
    yield server
    server.drop_all()


@pytest.fixture(params=["sqlite", "postgresql"])
def each_database(request):
    return request.param


@pytest.fixture
def sqlite_only():
    """For a test about the SQLite file, or about a store folder that does not exist yet."""


@pytest.fixture
def store_folder(request, tmp_path):
    folder = tmp_path / "store"
    chosen = request.getfixturevalue("each_database") if "each_database" in request.fixturenames else None
    if chosen == "postgresql" or request.config.getoption("postgres"):
        folder.mkdir()
        (folder / ADDRESS).write_text(str(request.getfixturevalue("postgres").create()))
    return folder
