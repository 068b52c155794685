import shutil

import lab
import pytest
from commands import Commands

from earwitness.store import schema
from earwitness.store.folder import Store
from earwitness.store.layout import SQLITE
from earwitness.store.upkeep.backup import back_up


@pytest.mark.lengthy
def test_a_backup_is_restored_by_copying_its_folder(filled, tmp_path):
    before, answers = lab.contents(filled), lab.answers(filled)
    filled("backup")
    (backup,) = (tmp_path / "store-backups").iterdir()
    assert [path.name for path in backup.iterdir()] == [SQLITE]
    filled("undo", 4, 5, 6, 7, "--yes")

    restored = Commands(shutil.copytree(backup, tmp_path / "restored"))
    restored("verify")
    assert lab.contents(restored) == before
    lab.assert_same_rows(lab.answers(restored), answers)


def test_a_backup_neither_waits_for_a_writer_nor_sees_its_unfinished_work(filled, tmp_path):
    store, before = Store.open(filled.folder), lab.contents(filled)
    with store.batch("slow") as batch, batch.transaction() as transaction:
        transaction.put(schema.corpus, {"name": "half done"})
        back_up(store, tmp_path / "backup")
    assert lab.contents(Commands(tmp_path / "backup")) == before


@pytest.mark.parametrize(
    "place, message",
    [
        ("store/inner", "within the store"),
        ("link/inner", "within the store"),
        ("full", "not an empty folder"),
    ],
)
def test_a_backup_overwrites_nothing_and_stays_out_of_the_store(filled, tmp_path, place, message):
    (tmp_path / "link").symlink_to(filled.folder)
    (tmp_path / "full").mkdir()
    (tmp_path / "full" / SQLITE).write_text("precious")
    assert message in filled("backup", tmp_path / place, fails=True).err
    assert (tmp_path / "full" / SQLITE).read_text() == "precious"


def test_a_private_store_has_a_private_backup(filled, tmp_path):
    filled.folder.chmod(0o700)
    filled("backup", tmp_path / "backup")
    assert (tmp_path / "backup").stat().st_mode & 0o777 == 0o700
