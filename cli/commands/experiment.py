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
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that differ.")] = False,
    store: StoreOption = None,
) -> None:
    """Write a study's stimuli as WAV files, with spreadsheets and the mappings that load the results.

    Example: earwitness export experiment --study pilot --out pilot-experiment --platform gorilla
    """
    from shlex import quote

    from ...ingest.designs.experiment import export_experiment

    with writing(context, create=False) as (opened, batch):
        done = export_experiment(opened, batch, study, out, platform, rate, overwrite)
    print(f"{out}: {done.trials:,} trials, in {', '.join(done.files)}")
    print(
        f"{out / 'stimuli'}: {done.stimuli:,} files at {done.rate:,} Hz, with speech at {done.level:.1f} dBFS"
    )
    print("key.csv and the .toml files hold real names, so do not upload them. To load the results:")
    for mapping in (str(out / name) for name in done.files if name.endswith(".toml")):
        print(f"  earwitness ingest responses FILE --study {quote(study)} --mapping {quote(mapping)}")
