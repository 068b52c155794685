"""The commands that work on audio: `embed`, `measure` and `train xvector`, and `ingest measurements`."""

import logging
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..app import (
    COMPUTE,
    DryRunOption,
    EncodingOption,
    MappingOption,
    ReplaceOption,
    StoreOption,
    WhereOption,
    app,
    ingest,
    train,
)
from ..writing import report, writing

if TYPE_CHECKING:
    from ...ingest.compute.audio_job import Outcome
    from ...store.batch import Batch

log = logging.getLogger(__name__)

FAILURES_SHOWN = 20


class Precision(StrEnum):
    float32 = "float32"
    bf16 = "bf16"
    int8 = "int8"
    tf32 = "tf32"


class FrontEnd(StrEnum):
    wespeaker = "wespeaker"
    three_d_speaker = "3d-speaker"


class Features(StrEnum):
    mfcc = "mfcc"
    formants = "formants"


Corpus = Annotated[str, typer.Option("--corpus", metavar="C", help="The corpus's name.")]
Device = Annotated[
    str, typer.Option(metavar="D", help="cpu, cuda or cuda:N. With auto, a GPU that works, or else the CPU.")
]
Jobs = Annotated[int | None, typer.Option(metavar="N", min=1, help="Cores to use here. Default: all.")]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Work on this Dask scheduler's workers: its address or its file."),
]


@app.command(rich_help_panel=COMPUTE)
def embed(
    context: typer.Context,
    corpus: Corpus,
    model: Annotated[
        str,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="ecapa, xvector, phonetic, a name from `train xvector`, an .onnx file, or the hub id or "
            "folder of a transformers or SpeechBrain model. A SpeechBrain model can run code, so name only "
            "one that you trust.",
        ),
    ] = "ecapa",
    layer: Annotated[
        list[int] | None,
        typer.Option(
            metavar="N",
            min=0,
            help="Take the mean over time of a transformers model's layer N, where 0 is the first one's "
            "input. Its vectors are named M-layerN. Repeat it to get several from one pass.",
        ),
    ] = None,
    front_end: Annotated[
        FrontEnd | None,
        typer.Option(case_sensitive=False, help="The toolkit whose filterbank an ONNX model was trained on."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(metavar="M", help="The name of the vectors. Default: the model's.")
    ] = None,
    device: Device = "auto",
    precision: Annotated[
        Precision | None,
        typer.Option(
            case_sensitive=False,
            help="bf16 and int8 (CPU), for ECAPA, and tf32 (GPU) are quicker than float32. Their vectors "
            "get names of their own, such as ecapa-bf16.",
        ),
    ] = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    replace: Annotated[
        bool,
        typer.Option(
            "--replace", help="Drop this model's vectors, if an earlier version made them otherwise."
        ),
    ] = False,
    store: StoreOption = None,
) -> None:
    """Compute a speaker vector for each utterance. A second run does only what is left.

    Audio is resampled to the model's rate. An utterance over 60 s gets the mean
    vector of equal windows, and one that is too short for a transformers or ONNX
    network is repeated. Audio that is damaged, silent or under 100 ms is
    reported, and tried again by the next run.

    Example: earwitness embed --corpus voices --model ecapa
    """
    from ...ingest.compute.embed import embed_corpus
    from ...ingest.compute.workers import Workers
    from ...ingest.models.choice import ModelChoice

    choice = ModelChoice(
        model, name, precision and precision.value, device, layer or (), front_end and front_end.value
    )
    with writing(context, create=False) as (opened, batch):
        names, outcome = embed_corpus(opened, batch, corpus, choice, Workers(jobs, cluster))
    _conclude(batch, f"{', '.join(names)} vectors", outcome)


@app.command(rich_help_panel=COMPUTE)
def measure(
    context: typer.Context,
    corpus: Corpus,
    jobs: Jobs = None,
    cluster: Cluster = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Measure again what is measured already.")
    ] = False,
    store: StoreOption = None,
) -> None:
    """Measure each utterance's F0, formants, syllable rate, net speech and SNR.

    net_speech (s): the 10 ms frames within 30 dB of the loudest speech and 8 dB
    above the background, with gaps under 150 ms filled. Loud music or noise
    counts too.

    f0_median, f0_mean and f0_sd (Hz): YIN (de Cheveigné and Kawahara 2002) from
    60 to 600 Hz, over the voiced frames.

    f1_mean to f4_mean, and f1_sd to f4_sd (Hz): roots of an order-10 linear
    predictor up to 5,500 Hz, every 20 ms of voicing. Narrow-band audio gets a
    lower ceiling and order.

    syllable_rate (1/s): voiced peaks of level with a 2 dB dip on each side, per
    second of net speech.

    snr (dB): WADA (Kim and Stern 2008) from -20 to 100, without digital silence.
    It assumes Gaussian noise.

    What is undefined, such as the F0 of a whisper, is not stored.

    Example: earwitness measure --corpus voices
    """
    from ...ingest.compute.measure import measure_corpus
    from ...ingest.compute.workers import Workers

    with writing(context, create=False) as (opened, batch):
        outcome = measure_corpus(opened, batch, corpus, Workers(jobs, cluster), again=replace)
    _conclude(batch, "measured utterances", outcome)


@ingest.command()
def measurements(
    context: typer.Context,
    files: Annotated[
        list[Path],
        typer.Argument(help="Tables with an utterance or speaker column, and one per measurement."),
    ],
    corpus: Corpus,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="How the values were found, such as praat.")
    ] = "supplied",
    mapping: MappingOption = None,
    encoding: EncodingOption = None,
    replace: ReplaceOption = False,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Load numbers that were measured elsewhere, for utterances or for speakers.

    A row without an utterance describes its speaker. Where a name has values of
    several methods, a filter prefers a supplied one, and then the one stored
    last.

    Example: earwitness ingest measurements tempo.csv --corpus voices
    """
    from ...ingest.corpora.imported_measurements import store_measurements
    from ...ingest.readers.standard import read_standard

    rows = read_standard(files, "measurements", mapping)
    with writing(context, [*files, mapping], create=False) as (_, batch), batch.transaction() as transaction:
        done = store_measurements(transaction, corpus, rows.frame, method)
    report(
        batch, "measurements", done.added, done.unchanged, done.updated, {**rows.left_out, **done.left_out}
    )


@train.command()
def xvector(
    context: typer.Context,
    corpus: Corpus,
    name: Annotated[
        str, typer.Option("--name", metavar="N", help="The name that `embed --model` will take.")
    ],
    features: Annotated[
        Features,
        typer.Option(
            case_sensitive=False,
            help="30 MFCCs (after O'Brien et al. 2023), or tracks of F1 to F4 (after Gerlach et al. 2023).",
        ),
    ] = Features.mfcc,
    where: WhereOption = None,
    channels: Annotated[
        int | None,
        typer.Option(min=8, max=2048, help="The network's width. Default: 128, or 512 from 500 speakers."),
    ] = None,
    epochs: Annotated[
        int, typer.Option(min=0, help="Passes over the speech. With 0, the network is stored untrained.")
    ] = 10,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, help="Decides the first weights and the excerpts.")
    ] = 0,
    device: Device = "auto",
    jobs: Jobs = None,
    store: StoreOption = None,
) -> None:
    """Train SpeechBrain's x-vector network on a corpus's speakers, for `embed --model`.

    It learns from random excerpts, with an additive-margin softmax. There is no
    augmentation and MFCC means are kept, so train on audio recorded like that
    which you will test. Features wait in the store's folder, at about 20 MB an
    hour. Another device or number of cores can give other weights.

    Example: earwitness train xvector --corpus voices --name mine --where split=train
    """
    from ...ingest.compute.train_xvector import Recipe, train_xvector
    from ...ingest.compute.workers import Workers

    recipe = Recipe(features.value, channels, epochs, seed, where or (), device)
    with writing(context, create=False) as (opened, batch):
        done = train_xvector(opened, batch, corpus, name, recipe, Workers(jobs))
    _conclude(batch, f"x-vector network {name}", done)


def _conclude(batch: "Batch", what: str, outcome: "Outcome") -> None:
    """Report the counts, then list the failures and exit with a non-zero status if there are any."""
    left_out = {"no audio": outcome.without_audio, "the audio cannot be used": len(outcome.failures)}
    report(batch, what, outcome.added, outcome.had, left_out=left_out)
    for problems, heading in (
        (outcome.failures, "could not be used"),
        (outcome.unconfirmed, "keep their results, which cannot be checked (see `earwitness relocate`)"),
    ):
        if problems:
            log.error(f"{len(problems):,} utterances {heading}:")
            for key, reason in islice(sorted(problems.items()), FAILURES_SHOWN):
                log.error(f"  {key}: {reason}")
            if len(problems) > FAILURES_SHOWN:
                log.error(f"  and {len(problems) - FAILURES_SHOWN:,} more")
    if outcome.failures or outcome.unconfirmed:
        raise typer.Exit(1)
