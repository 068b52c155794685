"""`exclude`: leave listeners out of a study's results, or take them back in."""

from typing import Annotated

import typer

from ...store.errors import UserError, examples, unknown
from ...store.tasks import TASKS
from ..app import MAINTAIN, DryRunOption, StoreOption, app
from ..writing import writing


@app.command(rich_help_panel=MAINTAIN)
def exclude(
    context: typer.Context,
    study: Annotated[str, typer.Option(metavar="NAME", help="The listeners' study.")],
    listeners: Annotated[
        list[str] | None, typer.Argument(metavar="[LISTENER]...", help="Their keys.")
    ] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why, for the record.")] = None,
    task: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"One task: {', '.join(TASKS)}. Default: all.")
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILTER",
            help="Choose by attribute, as in 'age<18'. The study remembers it, for later listeners.",
        ),
    ] = None,
    lift: Annotated[bool, typer.Option("--lift", help="Take the listeners back in.")] = False,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Leave listeners out of every result. Their responses are kept, and --lift reverses it.

    Example: earwitness exclude p07 p12 --study pilot --reason "failed the headphone check"
    """
    from ...ingest.studies.exclusions import exclude_named, exclude_passing

    if task is not None and task not in TASKS:
        raise unknown("task", task, TASKS)
    if bool(listeners) == bool(where):
        raise UserError("Either name the listeners or choose them with --where.")
    if lift == bool(reason and reason.strip()):
        raise UserError("Give either a --reason for the exclusion, or --lift to reverse one.")
    with writing(context, create=False) as (_, batch), batch.transaction() as tx:
        choose = exclude_passing if where else exclude_named
        done = choose(tx, study, where or listeners or (), task, None if lift else reason)
    verbs = ("took back", "would take back") if lift else ("excluded", "would exclude")
    named = f" ({examples(done.changed, 10)})" if done.changed else ""
    print(
        f"listeners in {task or 'all tasks'}: {verbs[dry_run]} {len(done.changed):,}{named}, "
        f"already {'in' if lift else 'excluded'} {done.unchanged:,}"
    )
