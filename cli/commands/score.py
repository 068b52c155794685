"""`score`, `calibrate`, and the training of the back ends that they use."""

import logging
from typing import TYPE_CHECKING, Annotated

import typer

from ...store.errors import examples
from ..app import COMPUTE, DryRunOption, ReplaceOption, StoreOption, WhereOption, app, train
from ..writing import report, writing

if TYPE_CHECKING:
    from ...ingest.compute.backends import Training
    from ...store.batch import Batch

log = logging.getLogger(__name__)

Study = Annotated[str, typer.Option("--study", metavar="S", help="The study whose trials are scored.")]
Model = Annotated[str, typer.Option("--model", metavar="M", help="The model whose vectors are used.")]
Corpus = Annotated[str, typer.Option("--corpus", metavar="C", help="The corpus to train on.")]
Name = Annotated[str, typer.Option("--name", metavar="N", help="The name under which it is stored.")]


@app.command(rich_help_panel=COMPUTE)
def score(
    context: typer.Context,
    study: Study,
    model: Model = "ecapa",
    backend: Annotated[
        str, typer.Option(metavar="NAME", help="cosine, or the name given to `train plda`.")
    ] = "cosine",
    system: Annotated[
        str | None, typer.Option(metavar="Y", help="The name of these scores. Default: the model's.")
    ] = None,
    cohort: Annotated[
        str | None,
        typer.Option("--snorm", "--cohort", metavar="NAME", help="Apply s-norm, with a `train cohort` name."),
    ] = None,
    top: Annotated[
        int, typer.Option(min=5, help="How many of the nearest cohort speakers s-norm uses.")
    ] = 300,
    replace: ReplaceOption = False,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Score a study's pair, lineup and sort trials from stored vectors.

    Example: earwitness score --study pilot --model ecapa
    """
    from ...ingest.compute.score import Scoring, lack_of_vectors, score_study

    with writing(context, create=False) as (opened, batch):
        done = score_study(opened, batch, study, system or model, Scoring(model, backend, cohort, top))
    report(batch, "scores", done.added, done.unchanged, done.updated, {"a vector is missing": done.unscored})
    if done.unscored and dry_run:
        log.warning(f"No vector yet for {examples(done.missing)}. A real run embeds those that have audio.")
    elif done.unscored:
        log.error(
            f"The error rates of this system leave out {done.unscored:,} pairs. "
            + lack_of_vectors(done.missing, model)
        )
        raise typer.Exit(1)


@app.command(rich_help_panel=COMPUTE)
def calibrate(
    context: typer.Context,
    study: Study,
    source: Annotated[str, typer.Option("--from", metavar="Y", help="The system to calibrate.")],
    system: Annotated[
        str | None,
        typer.Option(metavar="Y", help="The new system. Default: the other's name and -calibrated."),
    ] = None,
    folds: Annotated[int, typer.Option(min=3, max=20, help="The groups into which speakers are split.")] = 5,
    seed: Annotated[int, typer.Option(min=0, help="Decides the split.")] = 0,
    replace: ReplaceOption = False,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Turn a system's scores into log likelihood ratios, cross-validated by speaker.

    Example: earwitness calibrate --study pilot --from ecapa
    """
    from ...ingest.compute.calibrate import calibrate_system

    name = system or f"{source}-calibrated"
    with writing(context, create=False) as (opened, batch):
        done = calibrate_system(opened, batch, study, source, name, folds=folds, seed=seed)
    report(batch, f"scores of {name}", done.added, done.unchanged, done.updated)


@train.command()
def plda(
    context: typer.Context,
    corpus: Corpus,
    name: Name,
    model: Model = "ecapa",
    where: WhereOption = None,
    dimensions: Annotated[
        int | None, typer.Option(min=1, help="What LDA keeps. Default: 200, or as many as the data allow.")
    ] = None,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Fit a PLDA back end to a corpus's vectors, for `score --backend`.

    Example: earwitness train plda --corpus voices --model ecapa --name plda --where split=train
    """
    from ...ingest.compute.backends import read_training_set, store_plda

    with writing(context, create=False) as (opened, batch):
        done = store_plda(batch, name, read_training_set(opened, corpus, model, where or ()), dimensions)
    _report_training(batch, f"plda {name}", done)


@train.command()
def cohort(
    context: typer.Context,
    corpus: Corpus,
    name: Name,
    model: Model = "ecapa",
    where: WhereOption = None,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Keep the mean vectors of a corpus's speakers as a cohort, for `score --snorm`.

    Example: earwitness train cohort --corpus voices --model ecapa --name others --where split=train
    """
    from ...ingest.compute.backends import read_training_set, store_cohort

    with writing(context, create=False) as (opened, batch):
        done = store_cohort(batch, name, read_training_set(opened, corpus, model, where or ()))
    _report_training(batch, f"cohort {name}", done)


def _report_training(batch: "Batch", what: str, done: "Training") -> None:
    report(batch, what, int(done.added), int(not done.added))
    print(f"  {done.utterances:,} utterances of {done.speakers:,} speakers, in {done.dimensions} dimensions")
