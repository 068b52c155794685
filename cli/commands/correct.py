"""`forget` and `relocate`."""

import json
import os
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...store.errors import UserError, examples
from ..app import MAINTAIN, DryRunOption, StoreOption, app
from ..confirmation import PreviewOption, YesOption, confirm, list_rows
from ..writing import open_store, writing

if TYPE_CHECKING:
    from ...ingest.forgetting.forget import Forgetting
    from ...ingest.forgetting.mentions import Mention

FILES_SHOWN = 20


@app.command(rich_help_panel=MAINTAIN)
def forget(
    context: typer.Context,
    listener: Annotated[str | None, typer.Option(metavar="KEY", help="The listener who withdrew.")] = None,
    speaker: Annotated[str | None, typer.Option(metavar="KEY", help="The speaker who withdrew.")] = None,
    study: Annotated[
        str | None, typer.Option(metavar="NAME", help="The listener's study, where several have the key.")
    ] = None,
    corpus: Annotated[
        str | None, typer.Option(metavar="NAME", help="The speaker's corpus, where several have the key.")
    ] = None,
    absent: Annotated[
        bool, typer.Option("--absent", help="Accept a key whose rows were undone or are not loaded yet.")
    ] = False,
    blank: Annotated[
        list[str] | None,
        typer.Option(metavar="PLACE", help="Also take the key out of this listed text, such as trial.item."),
    ] = None,
    yes: YesOption = False,
    dry_run: PreviewOption = False,
    store: StoreOption = None,
) -> None:
    """Remove a person who withdrew consent, for good. Later ingests leave them out.

    Other text that holds their key is listed, and changed only with --blank.

    Example: earwitness forget --listener p07 --study pilot
    """
    from ...ingest.forgetting import forget as forgetting
    from ...ingest.forgetting.person import find_person
    from ...ingest.studies.collecting import collect
    from ...store import inbox

    if listener and not (speaker or corpus):
        who = ("listener", listener, study)
    elif speaker and not (listener or study):
        who = ("speaker", speaker, corpus)
    else:
        raise UserError("Give either --listener, with its --study, or --speaker, with its --corpus.")
    opened = open_store(context)
    # Waiting answers are stored first, so that the plan counts them too.
    if not dry_run and inbox.count_waiting(opened.folder):
        with opened.batch("run", {"collect": True}) as batch:
            collect(opened, batch)
    if listener and (visited := inbox.study_of(opened.folder, listener)) and study in (None, visited):
        who = ("listener", listener, visited)
        absent = True  # The inbox knows them, though the store may have nothing of theirs yet.
    with opened.reading() as reader:
        plan = forgetting.plan_forgetting(reader, find_person(reader, *who, absent), blank or ())
    _show_forgetting(plan, opened.folder)
    if dry_run:
        return
    confirm("This cannot be reversed. Forget them?", yes)
    done = forgetting.forget(opened, plan)
    print("Forgotten. Later ingests will leave them out.")
    if places := dict.fromkeys(mention.place for mention in done.stays):
        print(
            f"The key still occurs in {', '.join(places)}. Where that does mean this person, run the "
            "command again with --blank PLACE."
        )
    print("Your own input files, exports, reports and copies of the snapshot are as they were.")
    if not opened.database.is_sqlite:
        print(
            "So are the server's write-ahead log and backups. Each colleague's snapshot is cleaned by their "
            "next command, such as `earwitness status`."
        )


def _show_forgetting(plan: "Forgetting", store: Path) -> None:
    from ...store.consent import SHORTEST

    person = plan.person
    print(f"{person.role} {person.key!r} of {person.scope!r}")
    list_rows("delete", plan.counts)
    if len(plan.sorts):
        print(f"  keep {len(plan.sorts):,} sorts, without this speaker's recordings")
    if plan.edits:
        print(
            f"  blank {len(plan.edits):,} records of commands about them, and of files that were theirs alone"
        )
    _list_mentions("Blank the key in:", plan.blanked)
    _list_mentions("Other text holds the key, and stays as it is:", plan.stays)
    if len(person.key) < SHORTEST:
        print("So short a key is not looked for in other text.")
    for filters, reason in plan.rules.iter_rows():
        print(f"An exclusion rule stays, and may describe them: {examples(json.loads(filters))}, {reason!r}.")
    if person.elsewhere:
        print(f"The {person.role} with this key in {examples(person.elsewhere, 12)} stays.")
    folders = sorted({os.path.dirname(path) for path in plan.audio})  # noqa: PTH120
    uncleaned = [
        *([f"{len(plan.audio):,} audio files, in {examples(folders)}"] if plan.audio else []),
        *(f"the trained model {name!r}, and what was computed with it" for name in plan.trained),
        *(f"the backup {folder}" for folder in plan.backups if Path(folder) != store.resolve()),
    ]
    if uncleaned:
        print("This cannot clean:", *uncleaned, sep="\n  ")


def _list_mentions(title: str, mentions: Sequence["Mention"]) -> None:
    texts = defaultdict(list)
    for mention in mentions:
        texts[mention.place].append(mention.shown)
    lines = [
        f"{place} ({len(shown):,}): {examples(dict.fromkeys(shown), 3)}" for place, shown in texts.items()
    ]
    if lines:
        print(title, *lines, sep="\n  ")


@app.command(rich_help_panel=MAINTAIN)
def relocate(
    context: typer.Context,
    old: Annotated[Path, typer.Argument(help="The folder where the audio was.")],
    new: Annotated[Path, typer.Argument(help="The folder where it is now.")],
    corpus: Annotated[str | None, typer.Option(metavar="NAME", help="One corpus. Default: all.")] = None,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Follow audio that has moved. Its vectors, measurements and scores stay.

    Example: earwitness relocate /mnt/old/voices /data/voices
    """
    from ...ingest.audio import whereabouts

    with writing(context, create=False) as (opened, batch):
        moved = whereabouts.relocate(opened, batch, old, new, corpus)
    verb = "would relocate" if dry_run else "relocated"
    print(f"recordings: {verb} {moved.good:,}, left {len(moved.faults):,} with the old path")
    for path, fault in list(moved.faults.items())[:FILES_SHOWN]:
        print(f"  {path}: {fault}", file=sys.stderr)
    if moved.faults:
        raise typer.Exit(1)
