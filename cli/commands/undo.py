"""`undo`."""

from typing import Annotated

import typer

from ..app import MAINTAIN, StoreOption, app
from ..confirmation import PreviewOption, YesOption, confirm, list_rows
from ..writing import open_store


@app.command(rich_help_panel=MAINTAIN)
def undo(
    context: typer.Context,
    batches: Annotated[
        list[int], typer.Argument(metavar="BATCH...", help="Their numbers, as `status` shows them.")
    ],
    yes: YesOption = False,
    dry_run: PreviewOption = False,
    store: StoreOption = None,
) -> None:
    """Delete the rows that a batch added, and restore those that it replaced.

    Rows that another file also supplied stay. It refuses where later batches depend on that one,
    unless you name them too.

    Example: earwitness undo 12
    """
    from ...store.upkeep import undo as undoing

    opened = open_store(context)
    plan = undoing.plan_undo(opened, set(batches))
    for number, command, started, undone in plan.batches.iter_rows():
        print(f"batch {number}: {command}, started {started}{', undone already' if undone else ''}")
    if not (plan.added or len(plan.changes)):
        print("There is nothing to undo.")
        return
    list_rows("delete", {table: len(ids) for table, ids in plan.added.items()})
    list_rows("put back", {table: rows.height for table, rows in plan.deleted.items()})
    list_rows("restore the old values of", {table: rows.height for table, rows in plan.updated.items()})
    list_rows("keep, as other files supplied them too,", plan.kept)
    if not dry_run:
        confirm("Only running the commands again can reverse this. Undo?", yes)
        with opened.batch("undo", {"batches": batches}) as batch:
            undoing.undo(batch, plan)
        print("Undone.")
