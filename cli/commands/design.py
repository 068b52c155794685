"""The `design` commands, which make a study's trials from stored corpora."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from ...ingest.tally import Tally
from ...store.tasks import LINEUP, SAME_DIFFERENT, SORT, Task
from ..app import DryRunOption, StoreOption, WhereOption, design
from ..writing import report_tally, writing

if TYPE_CHECKING:
    from ...analysis.designs.foils import Needs
    from ...analysis.designs.material import Cast, PlannedTrial
    from ...ingest.designs.storing import Request

Corpora = Annotated[list[str], typer.Option("--corpus", metavar="C", help="A corpus to draw on; repeat it.")]
Study = Annotated[str, typer.Option("--study", metavar="S", help="The study that gets the trials.")]
Seed = Annotated[int, typer.Option("--seed", help="The same seed and data give the same trials.")]
ClipSeconds = Annotated[
    float, typer.Option("--clip-seconds", help="Cut longer utterances to this length, on speech. 0: never.")
]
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
        done = design_all_pairs(opened, batch, _request(context))
    report_tally(batch, done)


@design.command("twins")
def twins(
    context: typer.Context,
    corpus: Corpora,
    study: Study,
    model: Annotated[str, typer.Option(metavar="M", help="The model that `twins` searched with.")] = "ecapa",
    pairs: Annotated[int, typer.Option(min=1, help="The most twin pairs from each corpus and sex.")] = 3,
    keep_suspects: Annotated[
        bool, typer.Option("--keep-suspects", help="Also use pairs that may be one person.")
    ] = False,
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
        chosen, done = design_twins(opened, batch, _request(context), model, pairs, keep_suspects)
    for pair in chosen:
        print(
            f"twins {pair.first.key} and {pair.second.key} of {pair.first.corpus}: epsilon {pair.epsilon:g}"
        )
    report_tally(batch, Tally.of("trials", done))


@design.command("same-different")
def same_different(
    context: typer.Context,
    corpus: Corpora,
    study: Study,
    foil_count: Annotated[
        int, typer.Option(min=1, max=50, help="Foils for a target; each adds 4 trials.")
    ] = 5,
    target: Targets = None,
    target_count: TargetCount = None,
    foil: Foils = None,
    model: FoilModel = None,
    match: Match = None,
    clip_seconds: ClipSeconds = 0,
    where: WhereOption = None,
    seed: Seed = 0,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Pairs of one target with themselves or with a similar foil, half and half.

    Example: earwitness design same-different --corpus voices --study pilot --model ecapa
    """
    from ...analysis.designs.same_different import same_different_needs, same_different_trials

    _cast_and_store(
        context,
        SAME_DIFFERENT,
        same_different_needs(foil_count),
        lambda casts: same_different_trials(casts, seed),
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


def _request(context: typer.Context) -> "Request":
    from ...ingest.designs.storing import Request

    given = context.params
    return Request(
        given["study"],
        given["corpus"],
        given["where"] or (),
        given.get("seed", 0),
        given.get("clip_seconds", 0),
    )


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
    )
    with writing(context, create=False) as (opened, batch):
        casts, done = design_task(opened, batch, _request(context), casting, task, needs, plan)
    for cast in casts:
        print(f"target {cast.target.key}: foils {', '.join(foil.key for foil in cast.foils)}")
    report_tally(batch, Tally.of("trials", done))
