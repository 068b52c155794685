"""The simulated lab of `lab.py`, made once."""

import shutil

import lab
import pytest
from commands import Commands

from earwitness.store.folder import Store
from earwitness.store.layout import ADDRESS, SNAPSHOT
from earwitness.store.upkeep.copying import copy_tables


@pytest.fixture(scope="session")
def lab_inputs(tmp_path_factory):
    """Do not write to this folder."""
    return lab.write_inputs(tmp_path_factory.mktemp("lab"))


@pytest.fixture(scope="session")
def lab_template(tmp_path_factory, lab_inputs):
    earwitness = Commands(tmp_path_factory.mktemp("filled") / "store")
    lab.fill(earwitness, lab_inputs)
    return earwitness


@pytest.fixture
def filled(earwitness, lab_template):
    """A store of the test's own, on the database under test, as `lab.fill` leaves it."""
    return copy_store(lab_template, earwitness)


def copy_store(template, earwitness):
    if (earwitness.folder / ADDRESS).exists():
        source, target = (Store.at(each.folder).database for each in (template, earwitness))
        with source.reading() as reading, target.writing() as writing:
            copy_tables(reading, writing)
        shutil.copy(template.folder / SNAPSHOT, earwitness.folder)
    else:
        shutil.copytree(template.folder, earwitness.folder)
    return earwitness
