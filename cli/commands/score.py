"""`score`, `calibrate`, and the training of the back ends that they use."""

import logging
from typing import TYPE_CHECKING, Annotated

import typer

from ..app import COMPUTE, DryRunOption, ReplaceOption, StoreOption, WhereOption, app, train
from ..tables import show_rows
from ..writing import report, writing

if TYPE_CHECKING:
    import polars as pl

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
    model: Annotated[
        str | None, typer.Option(metavar="M", help="The model whose vectors are used. Default: ecapa.")
    ] = None,
    backend: Annotated[
        str, typer.Option(metavar="NAME", help="cosine, or a name from `train plda` or `train listeners`.")
    ] = "cosine",
    system: Annotated[
        str | None,
        typer.Option(
            metavar="Y",
            help="The name of these scores. Default: the model's, or that of a back end fitted to listeners.",
        ),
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
    """Score each pair of voices in a study's trials. Audio that has no vector is embedded first.

    A score depends on its two voices alone, and is kept to 8 decimals. If a stimulus still lacks a vector,
    the other pairs are stored and the exit status is 1.

    Example: earwitness score --study pilot --model ecapa
    """
    from ...ingest.compute.score import Scoring, score_study

    with writing(context, create=False) as (opened, batch):
        done = score_study(opened, batch, study, system, Scoring(model, backend, cohort, top))
    left_out = {"a vector or measurement is missing": done.unscored}
    report(batch, "scores", done.added, done.unchanged, done.updated, left_out)
    if done.unscored and dry_run:
        log.warning(f"{done.lack} A real run embeds those that have audio.")
    elif done.unscored:
        log.error(f"The error rates of this system leave out {done.unscored:,} pairs. {done.lack}")
        raise typer.Exit(1)


@app.command(rich_help_panel=COMPUTE)
def calibrate(
    context: typer.Context,
    study: Study,
    source: Annotated[
        list[str],
        typer.Option("--from", metavar="Y", help="The system to calibrate. Repeat it to fuse several."),
    ],
    with_listeners: Annotated[
        bool, typer.Option("--listeners", help="Fuse in the listeners' mean answer to each pair too.")
    ] = False,
    system: Annotated[
        str | None,
        typer.Option(metavar="Y", help="The new system. Default: A-calibrated or, for a fusion, A+B."),
    ] = None,
    folds: Annotated[int, typer.Option(min=3, max=20, help="The groups into which speakers are split.")] = 5,
    seed: Annotated[int, typer.Option(min=0, help="Decides the split.")] = 0,
    replace: ReplaceOption = False,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Turn one system's scores, or several fused, into log likelihood ratios, cross-validated by speaker.

    Both kinds of trial weigh the same, and labels are softened by Platt's rule, so ratios stay finite. The
    folds' fits differ, so the EER can move a little. Imported scores can be calibrated too.

    Example: earwitness calibrate --study pilot --from ecapa --from phonetic
    """
    from ...ingest.compute.calibrate import Sources, calibrate_system

    sources = Sources(source, with_listeners)
    name = system or sources.default_system
    with writing(context, create=False) as (opened, batch):
        done, compared = calibrate_system(opened, batch, study, sources, name, folds=folds, seed=seed)
    left_out = {"not every source has the pair": done.unscored}
    report(batch, f"scores of {name}", done.added, done.unchanged, done.updated, left_out)
    if compared:
        columns = ("targets", "nontargets", "eer", "min_cllr", "cllr")
        rows = [(name, *(getattr(found, column) for column in columns)) for name, found in compared]
        show_rows(("system", *columns), rows)


@train.command()
def listeners(
    context: typer.Context,
    study: Annotated[str, typer.Option("--study", metavar="S", help="The study whose answers are fitted.")],
    name: Name,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="M", help="A model whose cosine is a cue. Default: each that has the stimuli."),
    ] = None,
    measurement: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A measurement whose difference is a cue. Default: F0, its SD, F1 to F4 and tempo.",
        ),
    ] = None,
    task: Annotated[str | None, typer.Option(metavar="T", help="Use only this task's answers.")] = None,
    replace: ReplaceOption = False,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Fit a back end to a study's answers, for `--backend`, and say how much each cue contributes.

    It is stored only if it predicts the answers about speakers who were held out of the fit. Stimuli that
    have audio are embedded and measured first. F0 and formants are compared as ratios.

    Example: earwitness train listeners --study pilot --name ears --model ecapa
    """
    from ...ingest.compute.train_listeners import Fitting, train_listeners

    with writing(context, create=False) as (opened, batch):
        done = train_listeners(opened, batch, name, Fitting(study, task, model or (), measurement or ()))
    if done.predicts:
        report(batch, f"back end {name}", int(done.added), int(not done.added))
    print(f"{done.answers:,} answers about {done.pairs:,} pairs of {done.speakers:,} speakers\n")
    print("SDs of likeness gained where two voices are one SD closer, with 95% intervals:")
    _show_rounded(done.weights)
    # With nothing to find, a held-out r falls below 0 more often than its interval allows, so none is shown.
    if not done.predicts:
        log.error(
            "\nNo back end is stored, since these cues do not reliably predict the answers about held-out "
            "speakers. More speakers or answers, or fewer cues, may show more."
        )
        raise typer.Exit(1)
    print("\nAgreement with the listeners, cross-validated by speaker:")
    _show_rounded(done.agreement)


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

    It centres the vectors, reduces them by LDA, normalises their length, and fits a two-covariance model in
    closed form, with the within-speaker covariance shrunk towards a sphere. Scores are log likelihood ratios,
    and are overconfident with few speakers.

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

    S-norm scores each voice of a pair against the cohort, and turns the pair's score into a z-score by its
    --top best. The result is the mean of the two.

    Example: earwitness train cohort --corpus voices --model ecapa --name others --where split=train
    """
    from ...ingest.compute.backends import read_training_set, store_cohort

    with writing(context, create=False) as (opened, batch):
        done = store_cohort(batch, name, read_training_set(opened, corpus, model, where or ()))
    _report_training(batch, f"cohort {name}", done)


def _show_rounded(frame: "pl.DataFrame") -> None:
    rows = [
        [round(cell, 2) + 0.0 if isinstance(cell, float) else cell for cell in row] for row in frame.rows()
    ]
    show_rows(frame.columns, rows, 2)


def _report_training(batch: "Batch", what: str, done: "Training") -> None:
    report(batch, what, int(done.added), int(not done.added))
    print(f"  {done.utterances:,} utterances of {done.speakers:,} speakers, in {done.dimensions} dimensions")
