"""`export package` and `ingest package`."""

from pathlib import Path
from typing import Annotated

import typer

from ..app import DryRunOption, StoreOption, export, ingest
from ..writing import open_store, report_tally, writing


@export.command("package")
def export_command(
    context: typer.Context,
    study: Annotated[str, typer.Option(metavar="S", help="The study.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")],
    keep_mentions: Annotated[
        bool,
        typer.Option("--keep-mentions", help="Text that holds a withdrawn key does not mean that person."),
    ] = False,
    store: StoreOption = None,
) -> None:
    """Write a whole study, with its corpora, as documented tables to deposit with a paper.

    Example: earwitness export package --study pilot --out pilot-data
    """
    from ...api.export.package import export_package

    with open_store(context).reading() as reader:
        counts = export_package(reader, study, out, keep_mentions)
    for name, count in counts.items():
        print(f"{out / name}: {count:,} rows")
    print("It has the keys and attributes of every listener and speaker. Read it before you publish it.")


@ingest.command("package")
def ingest_command(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `export package` wrote.")],
    study: Annotated[str | None, typer.Option(metavar="S", help="Another name for its study.")] = None,
    other_people: Annotated[
        bool,
        typer.Option(
            "--other-people", help="These are not the people who withdrew elsewhere under the same keys."
        ),
    ] = False,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Load a whole study from a data package.

    Example: earwitness ingest package pilot-data
    """
    from ...ingest.package.loading import AUDIO, load_package
    from ...ingest.package.reading import read_package
    from ...store import schema
    from ...store.package.descriptor import DESCRIPTOR

    folder = folder.parent if folder.name == DESCRIPTOR else folder
    tables = read_package(folder)
    with writing(context, [folder / DESCRIPTOR]) as (_, batch), batch.transaction() as tx:
        tallies = load_package(tx, tables, folder, study, other_people)
    for tally in tallies:
        report_tally(batch, tally)
    audio = folder / AUDIO
    if any(tally.what == schema.recording.name and tally.added for tally in tallies) and not audio.exists():
        print(f"A package has no audio. If you have it, run `earwitness relocate {audio} ITS_FOLDER`.")
