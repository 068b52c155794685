"""`ingest embeddings` and `ingest enrolments`."""

from pathlib import Path
from typing import Annotated

import typer

from ..app import DryRunOption, EncodingOption, ReplaceOption, StoreOption, ingest
from ..writing import report_tally, writing
from .corpus import Corpus, OtherSpeakers, Pattern


@ingest.command("embeddings")
def embeddings_command(
    context: typer.Context,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Kaldi ark or scp, NPY, NPZ, a table or VOCALISE's .vmf."),
    ],
    corpus: Corpus,
    model: Annotated[str, typer.Option(metavar="M", help="A name for the model that made the vectors.")],
    enrolments: Annotated[
        bool, typer.Option("--enrolments", help="The keys are speakers, and each vector is an enrolment.")
    ] = False,
    keys: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For a bare matrix: its rows' keys, one a line.")
    ] = None,
    add_unknown: Annotated[
        bool, typer.Option("--add-unknown", help="Add keys that the corpus lacks, without audio.")
    ] = False,
    pattern: Pattern = None,
    other_people: OtherSpeakers = False,
    encoding: EncodingOption = None,
    replace: ReplaceOption = False,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Load vectors that were extracted elsewhere.

    Example: earwitness ingest embeddings xvector.scp --corpus voices --model kaldi
    """
    from ...ingest.corpora.imported_vectors import Owners, ingest_embeddings

    owners = Owners(corpus, enrolments, add_unknown, pattern, other_people)
    with writing(context, [*files, keys]) as (_, batch):
        counts = ingest_embeddings(batch, files, model, owners, keys)
    report_tally(batch, counts)


@ingest.command("enrolments")
def enrolments_command(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A Kaldi spk2utt, a list of utterances, or a table.")],
    corpus: Corpus,
    encoding: EncodingOption = None,
    replace: ReplaceOption = False,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Say which utterances make up each enrolment. Its vector is then their mean.

    Example: earwitness ingest enrolments enrol/spk2utt --corpus voices
    """
    from ...ingest.corpora.enrolments import ingest_enrolments

    with writing(context, [file], create=False) as (_, batch):
        counts = ingest_enrolments(batch, file, corpus)
    report_tally(batch, counts)
