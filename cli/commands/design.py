"""The `design` commands, which make a study's trials from stored corpora."""

from collections.abc import Callable, Sequence
from math import isnan
from typing import TYPE_CHECKING, Annotated

import typer

from ...store.tasks import LINEUP, SAME_DIFFERENT, SORT, Task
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
from ..writing import report_tally, writing

if TYPE_CHECKING:
    from ...analysis.designs.foils import Needs
    from ...analysis.designs.material import Cast, PlannedTrial

DOUBLES_SHOWN = 5

Targets = Annotated[
    list[str] | None, typer.Option("--target", metavar="KEY", help="A target speaker; repeat it.")
]
TargetCount = Annotated[
    int | None, typer.Option("--target-count", min=1, help="How many targets to draw. Default: up to 10.")
]
Foils = Annotated[
    list[str] | None, typer.Option("--foil", metavar="KEY", help="A speaker who may be a foil; repeat it.")
]
FoilModel = Annotated[
    str | None, typer.Option("--model", metavar="M", help="Choose the foils by this model's vectors.")
]
Backend = Annotated[
    str | None,
    typer.Option(
        "--backend", metavar="NAME", help="Choose the voices that people confuse, by `train listeners`."
    ),
]
Match = Annotated[
    list[str] | None,
    typer.Option("--match", metavar="FIELD", help="Choose the foils by this number. Default: F0 and tempo."),
]


@design.command("all-pairs")
def all_pairs(
    context: typer.Context,
    corpus: Corpora,
    study: Study,
    where: WhereOption = None,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Pair every utterance with every other, to evaluate machines. At most 5 million pairs.

    Example: earwitness design all-pairs --corpus voices --study machines --where split=test
    """
    from ...ingest.designs.all_pairs import design_all_pairs

    with writing(context, create=False) as (opened, batch):
        done = design_all_pairs(opened, batch, request_of(context))
    report_tally(batch, done)


@design.command("twins")
def twins(
    context: typer.Context,
    corpus: Corpora,
    study: Study,
    model: Annotated[str, typer.Option(metavar="M", help="The model that `twins` searched with.")] = "ecapa",
    backend: Backend = None,
    pairs: Annotated[int, typer.Option(min=1, help="The most twin pairs from each corpus and sex.")] = 3,
    keep_suspects: KeepSuspects = False,
    lists: Lists = 1,
    block_size: Annotated[
        int, typer.Option(min=0, help="The most trials in a block, or 0 for no blocks.")
    ] = 18,
    clip_seconds: ClipSeconds = 3,
    where: WhereOption = None,
    seed: Seed = 0,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """For each stored twin pair: two twin (VT), two same-speaker (SS) and two different-speaker (DS) trials.

    Example: earwitness design twins --corpus voices --study twins --model ecapa
    """
    from ...ingest.designs.twins import design_twins

    with writing(context, create=False) as (opened, batch):
        chosen, done = design_twins(opened, batch, request_of(context), model, pairs, backend)
    measure = "distance" if backend else "epsilon"
    for pair in chosen:
        a, b = pair.first, pair.second
        print(f"twins {a.key} and {b.key} of {a.corpus}: {measure} {pair.epsilon:.3g}")
    report_design(batch, done)


@design.command("same-different")
def same_different(
    context: typer.Context,
    corpus: Corpora,
    study: Study,
    foil_count: Annotated[
        int, typer.Option(min=1, max=50, help="Foils for a target; each adds 4 trials.")
    ] = 5,
    own_foils: Annotated[
        bool, typer.Option("--own-foils", help="Give each target its nearest foils, who are then heard less.")
    ] = False,
    targets_only: Annotated[
        bool,
        typer.Option("--targets-only", help="Pair no foil with themselves, as O'Brien et al. (2023) did."),
    ] = False,
    target: Targets = None,
    target_count: TargetCount = None,
    foil: Foils = None,
    model: FoilModel = None,
    match: Match = None,
    backend: Backend = None,
    keep_suspects: KeepSuspects = False,
    lists: Lists = 1,
    block_size: BlockSize = None,
    clip_seconds: ClipSeconds = 0,
    where: WhereOption = None,
    seed: Seed = 0,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Pairs of a target and a similar foil, and as many of one speaker. Targets share their foils.

    A trial's `target` is its first voice, so foils get results too, unless you give --targets-only.

    Example: earwitness design same-different --corpus voices --study pilot --model ecapa
    """
    from ...analysis.designs.same_different import same_different_needs, same_different_trials

    _cast_and_store(
        context,
        SAME_DIFFERENT,
        same_different_needs(foil_count, shared=not own_foils),
        lambda casts: same_different_trials(casts, seed, targets_only=targets_only),
    )


@design.command()
def lineup(
    context: typer.Context,
    corpus: Corpora,
    study: Study,
    size: Annotated[int, typer.Option(min=2, max=20, help="The voices in a lineup.")] = 5,
    trials_per_target: Annotated[int, typer.Option(min=2, max=100, help="An even number of lineups.")] = 6,
    target: Targets = None,
    target_count: TargetCount = None,
    foil: Foils = None,
    model: FoilModel = None,
    match: Match = None,
    backend: Backend = None,
    keep_suspects: KeepSuspects = False,
    lists: Lists = 1,
    block_size: BlockSize = None,
    clip_seconds: ClipSeconds = 0,
    where: WhereOption = None,
    seed: Seed = 0,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """A probe and a lineup of similar voices, with the target present in half.

    Example: earwitness design lineup --corpus voices --study pilot --model ecapa
    """
    from ...analysis.designs.lineup import lineup_needs, lineup_trials

    if trials_per_target % 2:
        raise typer.BadParameter("--trials-per-target must be even, so that the target is present in half.")
    _cast_and_store(
        context, LINEUP, lineup_needs(size), lambda casts: lineup_trials(casts, trials_per_target, seed)
    )


@design.command()
def sort(
    context: typer.Context,
    corpus: Corpora,
    study: Study,
    trials_per_target: Annotated[int, typer.Option(min=1, max=100, help="The sorts for each target.")] = 2,
    target: Targets = None,
    target_count: TargetCount = None,
    foil: Foils = None,
    model: FoilModel = None,
    match: Match = None,
    backend: Backend = None,
    keep_suspects: KeepSuspects = False,
    lists: Lists = 1,
    block_size: BlockSize = None,
    clip_seconds: ClipSeconds = 0,
    where: WhereOption = None,
    seed: Seed = 0,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Twelve recordings to sort by voice: three of a target, and two to five of each of three foils.

    Example: earwitness design sort --corpus voices --study pilot --model ecapa
    """
    from ...analysis.designs.sort import SORT_NEEDS, sort_trials

    _cast_and_store(context, SORT, SORT_NEEDS, lambda casts: sort_trials(casts, trials_per_target, seed))


def _cast_and_store(
    context: typer.Context,
    task: Task,
    needs: "Needs",
    plan: Callable[[Sequence["Cast"]], Sequence["PlannedTrial"]],
) -> None:
    from ...ingest.designs.casting import Casting, design_task

    given = context.params
    casting = Casting(
        given["target"] or (),
        given["target_count"],
        given["foil"] or (),
        given["model"],
        given["match"] or (),
        given["backend"],
    )
    with writing(context, create=False) as (opened, batch):
        casts, done = design_task(opened, batch, request_of(context), casting, task, needs, plan)
    for cast in casts:
        distances = ", ".join(f"{distance:.2f}" for distance in cast.distances if not isnan(distance))
        foils = ", ".join(foil.key for foil in cast.foils)
        print(f"target {cast.target.key}: foils {foils}" + f" at distances {distances}" * bool(distances))
    passed_over = list(dict.fromkeys(pair for cast in casts for pair in cast.passed_over))
    for foil, double in passed_over[:DOUBLES_SHOWN]:
        print(f"passed over {foil.key}, who may be one person with {double.key}")
    if len(passed_over) > DOUBLES_SHOWN:
        print(f"  and {len(passed_over) - DOUBLES_SHOWN:,} more, which a better model may tell apart")
    report_design(batch, done)
