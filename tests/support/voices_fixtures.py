import shutil

import pytest
from commands import Commands
from simulated_voices import load_voices


@pytest.fixture(scope="session")
def voices_template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("voices")
    load_voices(folder / "store", audio=folder / "audio")
    return folder / "store"


@pytest.fixture
def voices(voices_template, store_folder):
    """Commands on a fresh store with the simulated corpus `voices` and its model `sim`."""
    if store_folder.exists():  # It names a PostgreSQL database, which cannot be copied.
        load_voices(store_folder, audio=store_folder.parent / "audio")
    else:
        shutil.copytree(voices_template, store_folder)
    return Commands(store_folder)
