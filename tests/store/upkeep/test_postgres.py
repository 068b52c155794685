import secrets
import shutil
import socket
from pathlib import Path

import lab
import pytest
from commands import Commands
from lab import LISTENERS, STUDY

from earwitness.store import schema
from earwitness.store.database import Database
from earwitness.store.errors import UserError
from earwitness.store.folder import Store
from earwitness.store.layout import ADDRESS, SQLITE
from earwitness.store.upkeep import postgres as moving

pytestmark = [pytest.mark.lengthy, pytest.mark.usefixtures("sqlite_only")]


def test_postgres_gives_the_answers_of_sqlite(earwitness, postgres, lab_inputs, lab_template):
    earwitness("init", "--database", postgres.create())
    lab.fill(earwitness, lab_inputs)
    assert not (earwitness.folder / SQLITE).exists()
    assert lab.contents(earwitness) == lab.contents(lab_template)
    lab.assert_same_rows(lab.answers(earwitness), lab.answers(lab_template))


def test_a_sqlite_store_moves_whole_and_a_colleague_can_join_it(filled, postgres, tmp_path):
    url, before = postgres.create(), lab.contents(filled)
    running = Store.open(filled.folder)
    assert "has moved to" in filled("init", "--database", url, "--yes").out
    assert lab.contents(filled) == before
    assert lab.contents(Commands(next((tmp_path / "store-backups").iterdir()))) == before
    with pytest.raises(UserError, match="just moved"), running.batch("late") as batch, batch.transaction():
        pass
    assert not list(filled.folder.glob("*.sqlite*"))
    filled("verify")

    colleague = Commands(tmp_path / "colleague")
    assert "now shares" in colleague("init", "--database", url).out
    colleague("exclude", LISTENERS[0], *STUDY, "--reason", "asleep")
    assert "asleep" in filled("sql", "FROM exclusions").out
    filled("undo", 2, "--yes")  # whose old values were kept in SQLite
    assert colleague("sql", "SELECT count(sex) AS n FROM speakers", "--csv").out == "n\n0\n"


@pytest.mark.parametrize("step", ["write_address", "unlink"])
def test_a_move_that_was_stopped_is_finished_by_running_it_again(filled, postgres, monkeypatch, step):
    def stop(path, *_, **options):
        if path.name in ("store", SQLITE):
            raise KeyboardInterrupt
        unlink(path, **options)

    url, unlink = postgres.create(), Path.unlink
    with monkeypatch.context() as patch:
        patch.setattr(moving if step == "write_address" else Path, step, stop)
        filled("init", "--database", url, "--yes", fails=True)
    if step == "write_address":
        filled("exclude", LISTENERS[0], *STUDY, "--reason", "asleep")
    else:
        assert "part of the way through a move" in filled("status", fails=True).err
    filled("init", "--database", url, "--yes")
    filled("verify", "--no-audio")
    assert lab.rows(filled, "exclusion").height == (step == "write_address")


def test_a_backup_put_into_a_postgres_folder_is_not_taken_for_a_leftover(filled, postgres, tmp_path):
    url = postgres.create()
    filled("init", "--database", url, "--yes", "--backup", tmp_path / "backup")
    (tmp_path / "backup" / SQLITE).rename(filled.folder / SQLITE)
    assert "a folder of its own" in filled("init", "--database", url, "--yes", fails=True).err
    assert (filled.folder / SQLITE).exists()


def test_a_move_never_overwrites_another_store_or_other_tables(filled, postgres, tmp_path):
    theirs, other = postgres.create(), postgres.create()
    colleague = Commands(tmp_path / "colleague")
    colleague("init", "--database", theirs)
    with Store.open(colleague.folder).batch("first") as batch, batch.transaction() as transaction:
        transaction.put(schema.corpus, {"name": "theirs"})
    with Database(other).writing() as connection:
        connection.exec_driver_sql("CREATE TABLE payroll (id int)")
    latin = postgres.create("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    for url, message in ((theirs, "holds another store"), (other, "'payroll'"), (latin, "ENCODING 'UTF8'")):
        assert message in filled("init", "--database", url, "--yes", fails=True).err
    assert not (filled.folder / ADDRESS).exists()
    assert lab.rows(colleague, "corpus")["name"].to_list() == ["theirs"]
    assert "Choose another --store" in colleague("init", "--database", other, fails=True).err


def test_a_backup_of_postgres_is_restored_into_a_new_database(filled, postgres, tmp_path):
    before = lab.contents(filled)
    filled("init", "--database", postgres.create(), "--yes")
    filled("backup", tmp_path / "backup")
    restored = Commands(shutil.copytree(tmp_path / "backup", tmp_path / "restored"))
    restored("init", "--database", postgres.create(), "--yes")
    assert lab.contents(restored) == before


@pytest.fixture
def role(postgres):
    """A role with a password of its own, and the URL of a database that it owns."""
    name, password = f"ada_{secrets.token_hex(4)}", f"secret{secrets.token_hex(8)}"
    postgres.execute(f"CREATE ROLE {name} LOGIN PASSWORD '{password}'")
    yield postgres.create(f"OWNER {name}").set(username=name), password
    postgres.drop_all()
    postgres.execute(f"DROP ROLE {name}")


@pytest.mark.parametrize("place", ["userinfo", "query"])
def test_a_password_is_used_but_never_kept_or_shown(filled, role, monkeypatch, tmp_path, place):
    url, password = role
    given = url.set(password=password) if place == "userinfo" else url.set(query={"password": password})
    with monkeypatch.context() as patch:
        patch.delenv("PGPASSWORD", raising=False)
        said = [filled("init", "--database", given.render_as_string(hide_password=False), "--yes")]
        said.append(filled("status", fails=True))
        assert "password was not saved" in said[0].err
        assert "PGPASSWORD" in said[1].err
        patch.setenv("PGPASSWORD", password)
        said += [filled(command) for command in ("status", "backup", "verify")]
        said.append(filled("forget", "--listener", LISTENERS[0], "--yes"))
    assert password not in str(said)
    assert lab.files_with(tmp_path, password) == []


def test_only_the_owner_may_forget_since_others_cannot_vacuum(filled, postgres, role, monkeypatch):
    (member, password), url = role, postgres.create()
    filled("init", "--database", url, "--yes")
    with Database(url).writing() as connection:
        connection.exec_driver_sql(f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {member.username}")
    (filled.folder / ADDRESS).write_text(str(url.set(username=member.username)))
    monkeypatch.setenv("PGPASSWORD", password)
    assert "Only the owner" in filled("forget", "--listener", LISTENERS[0], "--yes", fails=True).err
    assert lab.rows(filled, "listener").height == len(LISTENERS)


@pytest.mark.parametrize(
    "words",
    [
        ("--database", "postgresql://ada:hunter2@127.0.0.1:{port}/voices"),
        ("--database", "postgres://ada@127.0.0.1:{port}/voices?sslpassword=hunter2"),
        ("--database", "postgresql://ada:x@hunter2@127.0.0.1:{port}/voices"),
        ("--database", "postgresql://ada:hunter2/voices"),
        ("--database", "mysql://ada:hunter2@127.0.0.1:{port}/voices"),
        ("--database", "host=127.0.0.1 port={port} password=hunter2"),
        ("postgresql://ada:hunter2@127.0.0.1:{port}/voices",),
    ],
)
def test_a_bad_address_is_refused_without_its_password(earwitness, words):
    with socket.socket() as silent:  # bound but not listening, so that it refuses
        silent.bind(("127.0.0.1", 0))
        port = silent.getsockname()[1]
        outcome = earwitness("init", *(word.format(port=port) for word in words), fails=True)
    assert outcome.err.startswith("Error: ")
    assert "hunter2" not in outcome.out + outcome.err
    assert not earwitness.folder.exists()


def test_init_without_an_address_starts_a_sqlite_store(earwitness):
    assert "Started a SQLite store" in earwitness("init").out
    assert "already" in earwitness("init").out
    assert earwitness.sql("SELECT count(*) AS n FROM responses") == [{"n": 0}]
