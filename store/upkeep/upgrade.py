"""Bringing a store of an older format up to this version's."""

from dataclasses import dataclass
from pathlib import Path

from .. import schema
from ..folder import Store
from ..layout import require_store
from ..migrations import migrate
from .backup import back_up, record_backup


@dataclass(frozen=True)
class Upgraded:
    old_format: str
    backup: Path


def upgrade(folder: Path, backup: Path | None = None) -> Upgraded | None:
    """Back up and then migrate, or return None if there is no need. Raises UserError for a newer format."""
    require_store(folder)
    store = Store.at(folder)
    version = store.database.version()
    if version not in schema.FORMATS[:-1]:
        store.prepare()
        return None
    backup = back_up(store, backup)
    try:
        migrate(store.database)
    except Exception as error:
        error.add_note(f"The store is as it was, and there is a backup in {backup}.")
        raise
    record_backup(store, "upgrade", backup)
    return Upgraded(version, backup)
