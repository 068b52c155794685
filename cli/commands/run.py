"""`run` and `progress`: a study in listeners' browsers."""

import signal
from contextlib import suppress
from typing import Annotated, Literal

import typer

from ...store.errors import UserError
from ..app import COMPUTE, StoreOption, app
from ..tables import show
from ..writing import open_store

Study = Annotated[str, typer.Option(metavar="NAME", help="A study whose trials have audio.")]


@app.command(rich_help_panel=COMPUTE)
def run(
    context: typer.Context,
    study: Study,
    protocol: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="A TOML file, or the preset obrien or gerlach. Default: the study's last one.",
        ),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port. 0 takes any free one.")] = 8001,
    host: Annotated[
        str, typer.Option(help="The address to listen on. 0.0.0.0 lets others in.")
    ] = "127.0.0.1",
    preview: Annotated[bool, typer.Option("--preview", help="Try it yourself. Nothing is stored.")] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Change the protocol although listeners have begun.")
    ] = False,
    collect: Annotated[
        bool, typer.Option("--collect", help="Only store the answers that a stopped server left waiting.")
    ] = False,
    store: StoreOption = None,
) -> None:
    """Present a study's tasks in listeners' browsers, and store their answers, until Ctrl-C.

    Example: earwitness run --study pilot --protocol gerlach --preview
    """
    from ...api.server import binding
    from ...ingest.studies import collecting
    from ...runner.opening import running

    opened = open_store(context)
    if collect and (preview or protocol):
        raise UserError("--collect serves nothing, so it takes neither --preview nor --protocol.")
    with opened.batch("run", {"study": study, "protocol": protocol}, dry_run=preview) as batch:
        if collect:
            print(f"answers: stored {collecting.collect(opened, batch, study):,}")
            return
        with (
            binding.bind(host, port) as listener,
            running(opened, batch, study, protocol, replace=replace) as ready,
        ):
            recruiting = ready.protocol.recruiting
            query = f"?{recruiting.id_parameter}=THEIR-ID" if recruiting.id_parameter and not preview else ""
            print(f"{'Preview' if preview else 'Listeners'}: {binding.url(listener)}/{query}", flush=True)
            if not preview:
                links = ", and their personal links" if recruiting.personal_links else ""
                print(f"`earwitness progress --study {study}` shows who has come{links}.", flush=True)
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that what waits is stored first
            with suppress(KeyboardInterrupt):
                binding.server(ready.site).run([listener])


@app.command(rich_help_panel=COMPUTE)
def progress(
    context: typer.Context,
    study: Study,
    only: Annotated[
        Literal["csv", "links", "methods"] | None,
        typer.Option(help="The listeners as CSV, the personal links, or a paragraph for a paper's methods."),
    ] = None,
    store: StoreOption = None,
) -> None:
    """Show who has finished a study that was run in browsers, who dropped out, and whom to pay.

    Example: earwitness progress --study pilot
    """
    from ...runner.progress import progress as look
    from ...store.spreadsheet_text import spreadsheet_safe

    opened = open_store(context)
    opened.publish(wait=False)
    found = look(opened, study)
    if only == "csv":
        print(spreadsheet_safe(found.listeners).write_csv(), end="")
    elif only:
        print(found.methods if only == "methods" else "\n".join(found.links))
    else:
        print(*found.summary, sep="\n")
        if found.listeners.height:
            print()
            show(found.filled, digits=1)
        if found.links:
            print("\nFor what to add to the address in each personal link, use --only links.")
