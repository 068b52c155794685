"""`ingest trials`, `responses`, `scores` and `listeners`: the tables of a study."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ...store.errors import UserError
from ..app import (
    DryRunOption,
    EncodingOption,
    InsteadOfOption,
    KeepBothOption,
    MappingOption,
    ReplaceOption,
    StoreOption,
    ingest,
)
from ..confirmation import YesOption, confirm
from ..writing import report_tally, writing

if TYPE_CHECKING:
    from ...ingest.studies.account import Ingested
    from ...store.batch import Batch
    from ...store.transaction import Transaction

File = Annotated[Path, typer.Argument(metavar="FILE", help="A CSV, TSV, XLSX, Parquet or JSON Lines table.")]
Study = Annotated[
    str, typer.Option("--study", metavar="NAME", help="The study, which is created if it is new.")
]
Corpora = Annotated[
    list[str] | None,
    typer.Option("--corpus", metavar="NAME", help="A corpus that has the stimuli. The study remembers it."),
]
AddStimuli = Annotated[
    bool, typer.Option("--add-stimuli", help="Add unknown stimuli to the first corpus, without audio.")
]
Pattern = Annotated[
    str | None,
    typer.Option(
        "--pattern", metavar="REGEX", help=r"Reads a stimulus's speaker from its name: '(?P<speaker>id\d+)/'."
    ),
]
Question = Annotated[
    Literal["identity", "likeness"] | None,
    typer.Option(
        help="What listeners were asked: whether it is one person (the default), or how alike the voices are."
    ),
]
Merge = Annotated[
    bool,
    typer.Option(
        "--merge", help="Where this overlaps other files, it has the same people, recordings and answers."
    ),
]
Site = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Put NAME/ before the listeners' keys, which another site also uses."),
]
OtherPeople = Annotated[
    bool,
    typer.Option(
        "--other-people",
        help="These are not the people who withdrew from another study under the same keys.",
    ),
]


@ingest.command("trials")
def trials(
    context: typer.Context,
    file: File,
    study: Study,
    corpus: Corpora = None,
    question: Question = None,
    merge: Merge = False,
    other_people: OtherPeople = False,
    add_stimuli: AddStimuli = False,
    pattern: Pattern = None,
    mapping: MappingOption = None,
    encoding: EncodingOption = None,
    replace: ReplaceOption = False,
    instead_of: InsteadOfOption = None,
    keep_both: KeepBothOption = False,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Load a study's pairs, lineups or sorts from a table, or from a Kaldi or VoxCeleb trial list.

    Example: earwitness ingest trials trials.csv --study pilot --corpus voices
    """
    from ...ingest.readers.standard import read_standard
    from ...ingest.studies.opening import StudyOptions
    from ...ingest.studies.trials.describing import ingest_trials

    rows = read_standard([file], "trials", mapping)
    options = StudyOptions(
        study, corpus or (), add_stimuli, pattern, question, merge, other_people=other_people
    )
    _load(context, [file, mapping], lambda tx: ingest_trials(tx, rows, options))


@ingest.command("responses")
def responses(
    context: typer.Context,
    study: Study,
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help="Tables, or a platform's exports.")
    ] = None,
    corpus: Corpora = None,
    sitting: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Names a sitting in which listeners repeat trials, or (file) or (folder).",
        ),
    ] = None,
    site: Site = None,
    merge: Merge = False,
    other_people: OtherPeople = False,
    question: Question = None,
    lineup_answers: Annotated[
        Literal["position", "name"] | None,
        typer.Option(help="What an answer gives, where the voices' names are numbers."),
    ] = None,
    confidence_scale: Annotated[
        str | None, typer.Option(metavar="LOW:HIGH", help="Such as 1:5. The study remembers it.")
    ] = None,
    rating_scale: Annotated[
        str | None,
        typer.Option(
            metavar="LOW:HIGH", help="Such as 1:6, where higher is more alike. The study remembers it."
        ),
    ] = None,
    add_stimuli: AddStimuli = False,
    pattern: Pattern = None,
    mapping: MappingOption = None,
    encoding: EncodingOption = None,
    replace: ReplaceOption = False,
    instead_of: InsteadOfOption = None,
    keep_both: KeepBothOption = False,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Load listeners' answers. Loading a longer download again adds only its new rows.

    Without a file, it gives a stored study its question or scales.

    Example: earwitness ingest responses answers.csv --study pilot --corpus voices --confidence-scale 1:5
    """
    from ...ingest.readers.mapping import parse_scale
    from ...ingest.readers.standard import read_standard
    from ...ingest.studies.opening import StudyOptions
    from ...ingest.studies.responses import ingest_responses
    from ...ingest.studies.scales import describe_study

    confidence = parse_scale("--confidence-scale", confidence_scale) if confidence_scale else None
    rating = parse_scale("--rating-scale", rating_scale) if rating_scale else None
    options = StudyOptions(
        study, corpus or (), add_stimuli, pattern, question, merge, site, other_people, lineup_answers
    )
    if files:
        rows = read_standard(files, "responses", mapping)
        _load(
            context,
            [*files, mapping],
            lambda tx: ingest_responses(
                tx, rows, options, sitting=sitting, confidence_scale=confidence, rating_scale=rating
            ),
        )
    elif question or confidence or rating:
        _load(context, [], lambda tx: describe_study(tx, options, confidence, rating))
    else:
        raise UserError("Name the files of answers to load.")


@ingest.command("scores")
def scores(
    context: typer.Context,
    file: File,
    study: Study,
    system: Annotated[str, typer.Option(metavar="NAME", help="The system that gave the scores.")],
    corpus: Corpora = None,
    scale: Annotated[
        Literal["similarity", "distance", "llr", "log10_lr", "lr"] | None,
        typer.Option(
            help="What a score is; llr is a natural log. Default: the header's or system's, or similarity."
        ),
    ] = None,
    other_people: OtherPeople = False,
    add_stimuli: AddStimuli = False,
    pattern: Pattern = None,
    mapping: MappingOption = None,
    encoding: EncodingOption = None,
    replace: ReplaceOption = False,
    instead_of: InsteadOfOption = None,
    keep_both: KeepBothOption = False,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Load another system's scores from a table, or from a Kaldi or VoxSRC score list.

    Example: earwitness ingest scores scores.txt --study pilot --system resnet --scale llr
    """
    from ...ingest.readers.standard import read_standard
    from ...ingest.studies.imported_scores import ingest_scores
    from ...ingest.studies.opening import StudyOptions

    rows = read_standard([file], "scores", mapping)
    options = StudyOptions(study, corpus or (), add_stimuli, pattern, other_people=other_people)
    _load(context, [file, mapping], lambda tx: ingest_scores(tx, rows, options, system, scale))


@ingest.command("listeners")
def listeners(
    context: typer.Context,
    file: File,
    study: Study,
    site: Site = None,
    other_people: OtherPeople = False,
    mapping: MappingOption = None,
    encoding: EncodingOption = None,
    replace: ReplaceOption = False,
    instead_of: InsteadOfOption = None,
    keep_both: KeepBothOption = False,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Load listeners' attributes, such as age, language or group: every column beside `listener`.

    Example: earwitness ingest listeners participants.csv --study pilot
    """
    from ...ingest.readers.standard import read_standard
    from ...ingest.studies.listeners import ingest_listeners
    from ...ingest.studies.opening import StudyOptions

    rows = read_standard([file], "listeners", mapping)
    options = StudyOptions(study, site=site, other_people=other_people)
    _load(context, [file, mapping], lambda tx: ingest_listeners(tx, rows, options))


def _load(
    context: typer.Context, inputs: Sequence[Path | None], job: Callable[["Transaction"], "Ingested"]
) -> None:
    """Run an ingest, ask before it changes what earlier answers mean, and report."""
    from ...ingest.studies.rescoring import rescoring

    with writing(context, inputs, create=bool(inputs)) as (_, batch), batch.transaction() as tx:
        ingested = job(tx)
        if change := rescoring(tx):
            print(change)
            confirm("Go ahead?", context.params.get("yes") or batch.dry_run)
    _report(batch, ingested)


def _report(batch: "Batch", ingested: "Ingested") -> None:
    if batch.dry_run and ingested.preview.height:
        header = ["trial" if name == "key" else name for name in ingested.preview.columns]
        lines = [
            header,
            *(["" if cell is None else str(cell) for cell in row] for row in ingested.preview.rows()),
        ]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        for line in lines:
            print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())
        print()
    for tally in ingested.tallies:
        if tally.added or tally.updated or tally is ingested.tallies[-1]:
            report_tally(batch, tally)
