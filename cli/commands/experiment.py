"""`export experiment`: a study's trials, ready to run on a listening platform."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ..app import StoreOption, export
from ..writing import writing


@export.command()
def experiment(
    context: typer.Context,
    study: Annotated[str, typer.Option(metavar="S", help="The study whose trials are exported.")],
    out: Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="The folder to write.")],
    platform: Annotated[
        Literal["gorilla", "psychopy"], typer.Option(case_sensitive=False, help="Where it will run.")
    ] = "gorilla",
    rate: Annotated[
        int | None,
        typer.Option(
            min=8000, max=96000, help="The sample rate. Default: the sources' highest, up to 48000."
        ),
    ] = None,
    answers: Annotated[
        bool,
        typer.Option("--answers", help="Put the right answers, for feedback, where listeners can see them."),
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that differ.")] = False,
    store: StoreOption = None,
) -> None:
    """Write WAV files and spreadsheets to DIR/upload, and to DIR a private key and the results' mappings.

    The files are mono and 16-bit, with 5 ms fades and 100 ms of silence at each end. Speech is at -26 dBFS,
    or lower in all of them if one would clip. Trials without a key get one.

    Example: earwitness export experiment --study pilot --out pilot-experiment --platform gorilla
    """
    from shlex import quote

    from ...ingest.designs.experiment import UPLOAD, export_experiment

    with writing(context, create=False) as (opened, batch):
        done = export_experiment(
            opened, batch, study, out, platform, rate, answers=answers, overwrite=overwrite
        )
    print(f"Upload {out / UPLOAD}, which holds:")
    print(f"  {done.trials:,} trials, in {', '.join(done.spreadsheets)}")
    print(f"  {done.stimuli:,} stimuli at {done.rate:,} Hz, with speech at {done.level:.1f} dBFS")
    print(f"Keep the rest of {out} to yourself, since it holds real names. To load the results:")
    for mapping in (str(out / name) for name in done.mappings):
        print(f"  earwitness ingest responses FILE --study {quote(study)} --mapping {quote(mapping)}")
