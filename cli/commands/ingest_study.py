"""`ingest trials`, `responses`, `scores` and `listeners`: the tables of a study."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..app import DryRunOption, MappingOption, ReplaceOption, StoreOption, ingest
from ..writing import report_tally, writing

if TYPE_CHECKING:
    from ...ingest.studies.account import Ingested
    from ...store.batch import Batch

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


@ingest.command("trials")
def trials(
    context: typer.Context,
    file: File,
    study: Study,
    corpus: Corpora = None,
    add_stimuli: AddStimuli = False,
    pattern: Pattern = None,
    mapping: MappingOption = None,
    replace: ReplaceOption = False,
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
    with writing(context, [file, mapping]) as (_, batch), batch.transaction() as tx:
        ingested = ingest_trials(tx, rows, StudyOptions(study, corpus or (), add_stimuli, pattern))
    _report(batch, ingested)


@ingest.command("responses")
def responses(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Tables, or a platform's exports.")],
    study: Study,
    corpus: Corpora = None,
    sitting: Annotated[
        str | None, typer.Option(metavar="NAME", help="Names a sitting in which listeners repeat trials.")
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
    replace: ReplaceOption = False,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Load listeners' answers. Loading a longer download again adds only its new rows.

    Example: earwitness ingest responses answers.csv --study pilot --corpus voices --confidence-scale 1:5
    """
    from ...ingest.readers.mapping import parse_scale
    from ...ingest.readers.standard import read_standard
    from ...ingest.studies.opening import StudyOptions
    from ...ingest.studies.responses import ingest_responses

    confidence = parse_scale("--confidence-scale", confidence_scale) if confidence_scale else None
    rating = parse_scale("--rating-scale", rating_scale) if rating_scale else None
    rows = read_standard(files, "responses", mapping)
    options = StudyOptions(study, corpus or (), add_stimuli, pattern)
    with writing(context, [*files, mapping]) as (_, batch), batch.transaction() as tx:
        ingested = ingest_responses(
            tx, rows, options, sitting=sitting, confidence_scale=confidence, rating_scale=rating
        )
    _report(batch, ingested)


@ingest.command("scores")
def scores(
    context: typer.Context,
    file: File,
    study: Study,
    system: Annotated[str, typer.Option(metavar="NAME", help="The system that gave the scores.")],
    corpus: Corpora = None,
    scale: Annotated[
        Literal["similarity", "distance", "llr"] | None,
        typer.Option(help="What a score is. Default: the system's own, or similarity for a new one."),
    ] = None,
    add_stimuli: AddStimuli = False,
    pattern: Pattern = None,
    mapping: MappingOption = None,
    replace: ReplaceOption = False,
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
    with writing(context, [file, mapping]) as (_, batch), batch.transaction() as tx:
        ingested = ingest_scores(
            tx, rows, StudyOptions(study, corpus or (), add_stimuli, pattern), system, scale
        )
    _report(batch, ingested)


@ingest.command("listeners")
def listeners(
    context: typer.Context,
    file: File,
    study: Study,
    mapping: MappingOption = None,
    replace: ReplaceOption = False,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Load listeners' attributes, such as age, language or group: every column beside `listener`.

    Example: earwitness ingest listeners participants.csv --study pilot
    """
    from ...ingest.readers.standard import read_standard
    from ...ingest.studies.listeners import ingest_listeners

    rows = read_standard([file], "listeners", mapping)
    with writing(context, [file, mapping]) as (_, batch), batch.transaction() as tx:
        ingested = ingest_listeners(tx, rows, study)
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
