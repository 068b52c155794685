"""`ingest corpus` and `ingest speakers`."""

import logging
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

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
from ..writing import report_tally, writing

log = logging.getLogger(__name__)

FAILURES_SHOWN = 20

Corpus = Annotated[str, typer.Option("--corpus", metavar="C", help="The corpus to add to, or to create.")]
Pattern = Annotated[
    str | None,
    typer.Option(metavar="REGEX", help="Named groups in each name, as in '(?P<speaker>[^_]+)_'."),
]
OtherSpeakers = Annotated[
    bool,
    typer.Option(
        "--other-people", help="These are not those who withdrew from another corpus under the same keys."
    ),
]


@ingest.command("corpus")
def corpus_command(
    context: typer.Context,
    path: Annotated[
        Path, typer.Argument(help="A folder of audio, a corpus as it is distributed, or a table.")
    ],
    corpus: Corpus,
    corpus_format: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="F",
            help="folder, table, kaldi, lhotse, speechbrain, commonvoice, voxceleb, librispeech or vctk. "
            "Default: recognised from the layout.",
        ),
    ] = None,
    pattern: Pattern = None,
    channel: Annotated[
        int | None, typer.Option(min=0, max=1023, help="The channel of stereo files: 0 is left, 1 is right.")
    ] = None,
    audio: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Where the audio is, if not where the manifest says."),
    ] = None,
    other_people: OtherSpeakers = False,
    mapping: MappingOption = None,
    encoding: EncodingOption = None,
    replace: ReplaceOption = False,
    instead_of: InsteadOfOption = None,
    keep_both: KeepBothOption = False,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Load a corpus's speakers and utterances. The audio stays where it is.

    Example: earwitness ingest corpus recordings --corpus voices
    """
    from ...ingest.corpora.utterances import ingest_corpus
    from ...ingest.readers.corpora.recognise import read_corpus

    found, manifest = read_corpus(path, corpus_format, pattern=pattern, mapping=mapping, audio=audio)
    with writing(context, [path, mapping]) as (opened, batch):
        done = ingest_corpus(
            opened, batch, manifest, corpus, channel, rescan=replace, other_people=other_people
        )
    print(f"format: {found}")
    report_tally(batch, done.speakers)
    report_tally(batch, done.utterances)
    if done.without_audio:
        print(f"  {done.without_audio:,} have no audio here")
    if manifest.other_files:
        print(f"other files in the folder: {sum(manifest.other_files.values()):,}")
    for reason, count in manifest.other_files.items():
        print(f"  {count:,} {reason}")
    for subject, reason in islice(done.failures.items(), FAILURES_SHOWN):
        log.error(f"{subject}: {reason}")
    if done.failures:
        log.error(f"{len(done.failures):,} files or segments could not be used. The rest went on.")
        raise typer.Exit(1)


@ingest.command("speakers")
def speakers_command(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A table with a row for each speaker.")],
    corpus: Corpus,
    other_people: OtherSpeakers = False,
    mapping: MappingOption = None,
    encoding: EncodingOption = None,
    replace: ReplaceOption = False,
    instead_of: InsteadOfOption = None,
    keep_both: KeepBothOption = False,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Load speakers' sex, age, variety and other attributes.

    Example: earwitness ingest speakers speakers.csv --corpus voices
    """
    from ...ingest.corpora.speakers import ingest_speakers

    with writing(context, [file, mapping]) as (_, batch):
        counts = ingest_speakers(batch, file, corpus, mapping, other_people=other_people)
    report_tally(batch, counts)
