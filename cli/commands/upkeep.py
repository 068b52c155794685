"""`init`, `verify`, `backup` and `upgrade`."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from ...store.errors import UserError
from ...store.layout import ADDRESS, SQLITE, has_database
from ..app import MAINTAIN, START, StoreOption, app
from ..confirmation import YesOption, confirm
from ..writing import chosen_folder, open_store

log = logging.getLogger(__name__)

FAULTS_SHOWN = 20

BackupOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="A new folder for the backup. Default: in one beside the store."),
]


# Extra arguments are taken, because the usual refusal would print one that holds a password.
@app.command(rich_help_panel=START, context_settings={"allow_extra_args": True})
def init(
    context: typer.Context,
    database: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="A PostgreSQL database. Its password goes in PGPASSWORD or ~/.pgpass."
        ),
    ] = None,
    backup: BackupOption = None,
    yes: YesOption = False,
    store: StoreOption = None,
) -> None:
    """Start a store in PostgreSQL, join a colleague's, or move a SQLite store there. SQLite needs no init.

    Example: earwitness init --database postgresql://ada@db.example.org/voices
    """
    from ...store.address import PASSWORD_HINT, parse_address, without_secrets
    from ...store.upkeep.postgres import use_postgres

    if context.args:
        raise UserError(
            "init takes only options. Give the address with --database, and the folder with --store."
        )
    folder = chosen_folder(context)
    if database is None:
        existed = has_database(folder)
        open_store(context, create=True).publish()
        print(f"There is a store in {folder} already." if existed else f"Started a SQLite store in {folder}.")
        return
    url = parse_address(database)
    shown = without_secrets(url)
    moves = (folder / SQLITE).exists()
    if moves and not (folder / ADDRESS).exists():
        print(f"This backs up the store in {folder}, copies it to {shown}, and deletes its {SQLITE}.")
        confirm("Move it?", yes)
    done = use_postgres(folder, url, backup)
    how = "has moved to" if moves else "now shares the data in" if done.joined else "keeps its data in"
    print(f"The store in {folder} {how} {shown}.")
    if done.backup:
        print(f"The SQLite store is kept as a backup in {done.backup}.")
    if shown != url:
        log.warning(f"The password was not saved, and later commands need it. {PASSWORD_HINT}")


@app.command(rich_help_panel=MAINTAIN)
def verify(
    context: typer.Context,
    quick: Annotated[
        bool, typer.Option("--quick", help="Trust an audio file whose size and time are unchanged.")
    ] = False,
    audio: Annotated[bool, typer.Option(help="Check the audio files.")] = True,
    store: StoreOption = None,
) -> None:
    """Check the database's constraints, the snapshot, the inbox of `run`, and the audio files' checksums.

    A snapshot that is behind or wrong is rebuilt. The exit status is 1 if there was a fault.

    Example: earwitness verify --quick
    """
    from ...ingest.audio.whereabouts import check_recordings
    from ...store import inbox
    from ...store.upkeep.verify import check_database, check_snapshot

    opened = open_store(context)
    if _faulty(
        "database", check_database(opened), "Restore a backup, or load the input files into a new store."
    ):
        # The snapshot is left unchecked, since rebuilding it could destroy the best copy of the data.
        raise typer.Exit(1)
    faulty = _faulty("snapshot", check_snapshot(opened))
    if (opened.folder / inbox.INBOX).exists():
        damage = inbox.damage(opened.folder)
        waiting = [] if damage else inbox.count_waiting(opened.folder)
        faulty |= _faulty("inbox", damage + [each.describe() for each in waiting if each.refused])
        print(*(f"  {each.describe()}\n" for each in waiting if not each.refused), sep="", end="")
    if audio:
        files = check_recordings(opened, quick=quick)
        faulty |= _faulty(
            f"audio ({files.good + len(files.faults):,} files)",
            [f"{path}: {fault}" for path, fault in files.faults.items()],
            "`earwitness relocate` follows moved files, and `ingest corpus --replace` accepts changed ones.",
        )
    if faulty:
        raise typer.Exit(1)


def _faulty(part: str, faults: Sequence[str], remedy: str | None = None) -> bool:
    verdict = f"{len(faults):,} {'fault' if len(faults) == 1 else 'faults'}" if faults else "ok"
    print(f"{part}: {verdict}", *faults[:FAULTS_SHOWN], *([remedy] if faults and remedy else []), sep="\n  ")
    return bool(faults)


@app.command(rich_help_panel=MAINTAIN)
def backup(
    context: typer.Context,
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="A new folder outside the store. Default: in one beside it."),
    ] = None,
    store: StoreOption = None,
) -> None:
    """Copy the store while it is in use. The copy is itself a store, without the audio.

    Example: earwitness backup /mnt/safe/voices-before-study-2
    """
    from ...store.upkeep.backup import back_up, record_backup
    from ..failures import explain

    opened = open_store(context)
    made = back_up(opened, folder)
    print(f"Backed up to {made}")
    try:
        record_backup(opened, "backup", made)
    except Exception as error:  # a full or failing disk is just when a backup is wanted
        if not (reason := explain(error)):
            raise
        log.warning(f"The backup is complete, but the store may not list it. {reason}")


@app.command(rich_help_panel=MAINTAIN)
def upgrade(context: typer.Context, backup: BackupOption = None, store: StoreOption = None) -> None:
    """Back up a store of an older format, and then convert it to this version's.

    Example: earwitness upgrade --backup /mnt/safe/voices-before-upgrade
    """
    from ...store import schema
    from ...store.upkeep import upgrade as upgrading

    if done := upgrading.upgrade(chosen_folder(context), backup):
        print(f"Backed up to {done.backup}\nUpgraded from format {done.old_format} to {schema.VERSION}.")
    else:
        print(f"The store has the current format, {schema.VERSION}.")
