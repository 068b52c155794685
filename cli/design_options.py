"""The options that the `design` commands share, and what they print about a design."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from ..ingest.tally import Tally
from .writing import report_tally

if TYPE_CHECKING:
    from ..analysis.designs.audit import Audit
    from ..ingest.designs.storing import Design, Request
    from ..store.batch import Batch

Corpora = Annotated[list[str], typer.Option("--corpus", metavar="C", help="A corpus to draw on; repeat it.")]
Study = Annotated[str, typer.Option("--study", metavar="S", help="The study that gets the trials.")]
Seed = Annotated[int, typer.Option("--seed", help="The same seed and data give the same trials.")]
ClipSeconds = Annotated[
    float, typer.Option("--clip-seconds", help="Cut longer utterances to this length, on speech. 0: never.")
]
Lists = Annotated[
    int, typer.Option("--lists", min=1, max=1000, help="Share the trials among lists. A listener gets one.")
]
BlockSize = Annotated[
    int | None,
    typer.Option(
        "--block-size", min=0, help="The most trials in a block, or 0 for no blocks. Default: 5 min."
    ),
]
KeepSuspects = Annotated[
    bool, typer.Option("--keep-suspects", help="Let speakers who may be one person meet in a trial.")
]

LONG_MINUTES = 30
# A cue whose AUC is above this is worth a remedy.
STRONG = 0.6
REMEDIES = {
    "noise": "A narrower range of noise weakens that cue, as with --where 'snr>25'.",
    "duration": "--clip-seconds makes the durations equal.",
}


def request_of(context: typer.Context) -> "Request":
    """Each of the request's fields comes from the command's parameter of that name, if it has one."""
    from ..ingest.designs.storing import Request

    given = context.params
    names = ("seed", "clip_seconds", "lists", "block_size", "keep_suspects")
    options = {name: given[name] for name in names if name in given}
    return Request(given["study"], given["corpus"], given["where"] or (), **options)


def report_design(batch: "Batch", design: "Design") -> None:
    print(*_lines(design.audit), sep="\n")
    report_tally(batch, Tally.of("trials", design.stored))


def _lines(audit: "Audit") -> Iterator[str]:
    whose = f"each of {audit.lists} lists" if audit.lists > 1 else "each listener"
    minutes = tuple(max(round(each), 1) for each in audit.minutes)
    yield (
        f"{whose}: {_span(audit.trials, 'trial')} in {_span(audit.blocks, 'block')}, "
        f"about {_span(minutes, 'minute')} without replays or breaks"
    )
    if minutes[1] > LONG_MINUTES:
        yield "  More --lists, or --clip-seconds, would shorten that."
    yield f"a voice is in {_span(audit.exposure, 'trial')}"
    if audit.length_ratio:
        yield f"a trial's longest voice lasts {audit.length_ratio:.2f} times its shortest, at the median"
    if audit.mixed_texts:
        yield f"{audit.mixed_texts:,} trials mix texts, since their speakers share none"
    if audit.cues["familiarity"] is None:  # no trial has two voices of one speaker
        return
    shown = (f"{name} {'unknown' if auc is None else f'{auc:.2f}'}" for name, auc in audit.cues.items())
    yield f"cues to the answer, as AUC (0.50 is none): {', '.join(shown)}"
    for name, auc in audit.cues.items():
        if name in REMEDIES and auc is not None and auc > STRONG:
            yield f"  {REMEDIES[name]}"
    if audit.cues["noise"] is None:
        yield "  After `earwitness measure`, a design also evens out the noise."


def _span(ends: tuple[int, ...], noun: str) -> str:
    return " to ".join(f"{end:,}" for end in sorted(set(ends))) + f" {noun}" + "s" * (max(ends) > 1)
