"""A paragraph for a paper's methods, written from a study's stored protocol."""

from collections.abc import Iterator, Sequence

import polars as pl

from ..store.tasks import TASKS
from . import headphones
from .material import PRACTICE
from .protocol import Protocol
from .tasks import PIECES


def methods(protocols: Sequence[Protocol], listeners: pl.DataFrame, trials: pl.DataFrame) -> str:
    """`listeners` is the table of `progress`, and `trials` the study's rows of that view."""
    listeners = listeners.with_columns(pl.col("protocol").clip(upper_bound=len(protocols)))
    used = sorted(listeners["protocol"].unique()) or [len(protocols)]
    paragraphs = []
    for version in used:
        protocol, own = protocols[version - 1], listeners.filter(protocol=version)
        sentences = [
            *_people(protocol, own),
            *(s for task in protocol.tasks for s in _task(protocol, task, trials)),
        ]
        if protocol.feedback:
            sentences.append("At the end, listeners were told how many of their answers were right.")
        paragraphs.append(f"Protocol {version}. " * (len(used) > 1) + " ".join(sentences))
    return "\n\n".join(paragraphs)


def _people(protocol: Protocol, listeners: pl.DataFrame) -> Iterator[str]:
    finished, left_out = listeners.filter(status="finished"), listeners.filter("excluded")
    counted = listeners.filter(~pl.col("excluded"), pl.col("answered") > 0)
    yield "The study ran in listeners' web browsers, with earwitness."
    yield f"Of {listeners.height:,} who consented, {finished.height:,} finished."
    yield f"The results have answers from {counted.height:,}, with {left_out.height:,} excluded."
    if protocol.questionnaire:
        asked = ", ".join(each.name.replace("_", " ") for each in protocol.questionnaire)
        yield f"A questionnaire asked for: {asked}."
    if protocol.volume:
        yield "Listeners set their volume on a noise at the level of the speech."
    if check := headphones.CHECKS.get(protocol.headphones.test):
        attempts = f", in up to {check.attempts} attempts" * (check.attempts > 1)
        fate = "went no further" if protocol.headphones.on_failure == "stop" else "were flagged and went on"
        yield (
            f"They took the headphone check of {check.source}, and needed {check.pass_mark} of "
            f"{headphones.TRIALS} right{attempts}. Those who failed "
            f"({listeners.filter(headphones='failed').height:,}) {fate}."
        )
    yield "Recordings were scaled to one level of speech, and had to be heard before an answer was possible."


def _task(protocol: Protocol, task: str, trials: pl.DataFrame) -> Iterator[str]:
    procedure = protocol.procedures[task]
    attributes = trials.filter(task=task)["attributes"].to_list()
    main = [each for each in attributes if each.get("block") != PRACTICE]
    names = {each["list"] for each in main if "list" in each}
    sizes = sorted({sum(each.get("list", name) == name for each in main) for name in names or {None}})
    own = min(names, default=None)
    stated = sum(each.get("block") == PRACTICE and each.get("list", own) == own for each in attributes)
    practice = procedure.practice and (stated or procedure.practice)
    yield (
        f"The {TASKS[task].title.lower()} task had {' or '.join(map(str, sizes))} "
        + ("trial" if sizes == [1] else "trials")
        + f" from one of {len(names)} lists, assigned so as to keep them level" * (len(names) > 1)
        + f", after {practice} for practice" * bool(practice)
        + "."
    )
    blocks = {each.get("block") for each in main}
    order = (
        "They came in fixed blocks with breaks between, shuffled within each"
        if len(blocks) > 1
        else "They came in a random order"
    )
    breaks = 0 < procedure.block_size < sizes[-1]
    if sizes[-1] > 1:
        yield order + f", and at most {procedure.block_size} in a row" * breaks + "."
    yield PIECES[task].describe(procedure)
    yield "Recordings could be replayed." if procedure.replay else "Each recording could be heard once."
    if procedure.time_limit:
        yield f"An answer was due within {procedure.time_limit:g} s of having heard them."
    if procedure.confidence:
        yield "Listeners then rated their confidence from {} to {}.".format(*protocol.confidence_scale)
