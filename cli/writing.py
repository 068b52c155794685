"""What every writing command does around its job: open the store, record the batch, and report."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import typer

from ..store.layout import SNAPSHOT, has_database, store_folder

if TYPE_CHECKING:
    from ..ingest.tally import Tally
    from ..store.batch import Batch
    from ..store.folder import Store

# The table that a row of each ingest's file becomes a row of.
MAIN_TABLES = {
    "corpus": "utterance",
    "speakers": "speaker",
    "trials": "trial",
    "responses": "response",
    "scores": "score",
    "listeners": "listener",
}


def open_store(context: typer.Context, *, create: bool = False) -> "Store":
    """The store that the command line names."""
    from ..store.folder import Store

    return Store.open(chosen_folder(context), create=create)


def chosen_folder(context: typer.Context) -> Path:
    """`--store` counts both before and after the command's name."""
    return store_folder(context.params.get("store") or context.find_root().params.get("store"))


@contextmanager
def writing(
    context: typer.Context, inputs: Sequence[Path | None] = (), *, create: bool = True
) -> Iterator[tuple["Store", "Batch"]]:
    """Run a batch that heeds the command's `store`, `replace` and `dry_run` parameters, then publish.

    An ingest's `inputs` are recorded as sources, and its `instead_of` and `keep_both` are heeded too.
    """
    from ..store import schema
    from ..store.folder import Store
    from ..store.sources.versions import Load

    options, command = context.params, context.command_path.removeprefix("earwitness ")
    folder, dry_run = chosen_folder(context), bool(options.get("dry_run"))
    arguments = {
        name: value for name, value in options.items() if name != "store" and value not in (None, (), [])
    }
    with ExitStack() as stack:
        if dry_run and create and not (has_database(folder) or (folder / SNAPSHOT).exists()):
            folder = Path(stack.enter_context(TemporaryDirectory()))
        store = Store.open(folder, create=create)
        with store.batch(
            command,
            arguments,
            [path for path in inputs if path],
            replace=bool(options.get("replace") or options.get("instead_of")),
            dry_run=dry_run,
        ) as batch:
            if command.startswith("ingest ") and inputs and inputs[0]:
                batch.load = Load(
                    command,
                    arguments,
                    schema.metadata.tables[MAIN_TABLES.get(command.removeprefix("ingest "), "study")],
                    inputs[0],
                    by_file=command == "ingest responses",
                    instead_of=options.get("instead_of") or (),
                    keep_both=options.get("keep_both", True),
                )
            yield store, batch


def report_tally(batch: "Batch", tally: "Tally") -> None:
    report(batch, tally.what, tally.added, tally.unchanged, tally.updated, tally.left_out)


def report(
    batch: "Batch",
    what: str,
    added: int,
    had: int,
    updated: int = 0,
    left_out: Mapping[str, int] | None = None,
) -> None:
    """Say how many rows were stored, were there already, and were left out, and why."""
    left_out = {reason: count for reason, count in (left_out or {}).items() if count}
    verb = "would store" if batch.dry_run else "stored"
    changed = f", {'would update' if batch.dry_run else 'updated'} {updated:,}" if updated else ""
    print(f"{what}: {verb} {added:,}{changed}, already had {had:,}, left out {sum(left_out.values()):,}")
    for reason, count in left_out.items():
        print(f"  left out {count:,}: {reason}")
