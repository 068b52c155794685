"""`design odd-one-out`."""

from typing import Annotated

import typer

from ..app import DryRunOption, StoreOption, WhereOption, design
from ..design_options import (
    BlockSize,
    ClipSeconds,
    Corpora,
    KeepSuspects,
    Lists,
    Seed,
    Study,
    report_design,
    request_of,
)
from ..writing import writing


@design.command("odd-one-out")
def odd_one_out(
    context: typer.Context,
    corpus: Corpora,
    study: Study,
    speaker: Annotated[
        list[str] | None, typer.Option("--speaker", "--target", metavar="KEY", help="A speaker; repeat it.")
    ] = None,
    speaker_count: Annotated[
        int | None,
        typer.Option("--speaker-count", "--target-count", min=3, help="How many to draw. Default: up to 12."),
    ] = None,
    trials_per_speaker: Annotated[
        int,
        typer.Option(min=0, help="The triplets of three people that each is in, where there are so many."),
    ] = 24,
    checks: Annotated[
        int, typer.Option(min=0, help="The triplets that have each speaker twice, and so a right answer.")
    ] = 1,
    model: Annotated[
        str | None, typer.Option(metavar="M", help="Also judge by this model who may be one person.")
    ] = None,
    keep_suspects: KeepSuspects = False,
    lists: Lists = 1,
    block_size: BlockSize = None,
    clip_seconds: ClipSeconds = 0,
    where: WhereOption = None,
    seed: Seed = 0,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Three voices to pick the odd one from, for a voice space. Each two speakers meet about equally often.

    Example: earwitness design odd-one-out --corpus voices --study space --speaker-count 20 --lists 2
    """
    from ...ingest.designs.odd_one_out import Triplets, design_odd_one_out

    wanted = Triplets(speaker or (), speaker_count, trials_per_speaker, checks, model)
    with writing(context, create=False) as (opened, batch):
        speakers, done = design_odd_one_out(opened, batch, request_of(context), wanted)
    print(f"speakers {', '.join(sorted(each.key for each in speakers))}")
    report_design(batch, done)
