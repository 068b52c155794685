"""Laying out one listener's steps, and what their browser may know of each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, product, starmap
from random import Random
from typing import Any, NamedTuple

import numpy as np

from ..store.tasks import TASKS
from . import headphones
from .material import PRACTICE, Trial
from .protocol import Procedure, Protocol
from .steps import Step

CLOSING, QUESTIONNAIRE = "closing_questions", "questionnaire"
DRAWS = 20  # for each trial of practice that has to be made up


class Group(NamedTuple):
    """The listeners who get one list, and its pairs in one order: as stored (1) or reversed (2)."""

    list: str | None = None
    order: str | None = None

    @property
    def name(self) -> str | None:
        return ", ".join(filter(None, [self.list, self.order and f"order {self.order}"])) or None


def groups(protocol: Protocol, trials: Sequence[Trial]) -> dict[str | None, Group]:
    """The groups among which listeners are shared out, by name. A trial without a list is in all of them."""
    served = [trial for trial in trials if trial.task in protocol.tasks]
    lists = sorted({trial.list for trial in served if trial.list}) or [None]
    turns = any(trial.turnable and protocol.procedures[trial.task].both_orders for trial in served)
    return {each.name: each for each in starmap(Group, product(lists, ["1", "2"] if turns else [None]))}


def lay_out(protocol: Protocol, trials: Sequence[Trial], group: Group, random: Random) -> list[Step]:
    steps = [Step("questions", QUESTIONNAIRE)] if protocol.questionnaire else []
    steps += [Step("volume")] if protocol.volume else []
    steps += _headphone_steps(protocol.headphones.test, random)
    number = 0
    for task in protocol.tasks:
        procedure, of_task = protocol.procedures[task], [trial for trial in trials if trial.task == task]
        listed = [trial for trial in of_task if trial.list in (None, group.list)]
        if not (own := [trial for trial in listed if trial.block != PRACTICE]):
            continue
        steps.append(Step("notice", "instructions", task))
        stated = [trial for trial in listed if trial.block == PRACTICE]
        if procedure.practice and (practice := stated or _practice(of_task, own, procedure.practice, random)):
            random.shuffle(practice)
            steps += [*(_present(trial, 0, random) for trial in practice), Step("notice", "practice_over")]
        for index, block in enumerate(_blocks(own, procedure, random)):
            steps += [Step("notice", "break")] if index else []
            steps += (
                _present(trial, number + place, random, group.order == "2")
                for place, trial in enumerate(block, 1)
            )
            number += len(block)
    return steps + ([Step("questions", CLOSING)] if protocol.closing_questions else [])


def public(step: Step) -> dict[str, Any]:
    """A step without anything that tells its voices or its answer."""
    shown = {"kind": step.kind, "name": step.name, "task": step.task, "number": step.number}
    return shown | {"sounds": len(step.sounds)}


def _headphone_steps(test: str, random: Random) -> Iterator[Step]:
    if check := headphones.CHECKS.get(test):
        for attempt in range(1, check.attempts + 1):
            yield Step("notice", "headphones" if attempt == 1 else "headphones_again")
            # The answer is in each place equally often, so pressing one button throughout cannot pass.
            for place in random.sample(range(headphones.TRIALS), headphones.TRIALS):
                roles = random.sample(range(1, headphones.SOUNDS), headphones.SOUNDS - 1)
                roles.insert(place % headphones.SOUNDS, 0)
                yield Step("headphones", test, sounds=tuple(roles), number=attempt)


def _practice(trials: Sequence[Trial], own: Sequence[Trial], count: int, random: Random) -> list[Trial]:
    """Trials of other lists, and then new mixtures of the task's recordings. None is a trial to come."""
    pool, size = sorted({each for trial in trials for each in trial.heard}), len(own[0].heard)
    mixtures = (replace(own[0], id=0, heard=tuple(random.sample(pool, size))) for _ in range(DRAWS * count))
    taken, practice = {frozenset(trial.heard) for trial in own}, []
    for trial in chain(random.sample(trials, len(trials)), mixtures if len(pool) > size else ()):
        if len(practice) == count:
            break
        if frozenset(trial.heard) not in taken:
            taken.add(frozenset(trial.heard))
            practice.append(trial)
    return practice


def _blocks(trials: Sequence[Trial], procedure: Procedure, random: Random) -> Iterator[list[Trial]]:
    """The design's blocks in their order, each shuffled, and cut into equal parts where it is too long."""
    for name in dict.fromkeys(trial.block for trial in trials):
        block = [trial for trial in trials if trial.block == name]
        random.shuffle(block)
        parts = -(-len(block) // (procedure.block_size or len(block)))
        yield from ([block[index] for index in part] for part in np.array_split(range(len(block)), parts))


def _present(trial: Trial, number: int, random: Random, turns: bool = False) -> Step:
    if turns and trial.turnable:
        return Step(
            "trial", task=trial.task, trial=trial.id, sounds=trial.heard[::-1], number=number, turned=True
        )
    # The stored order of a sort's recordings may follow their speakers.
    heard = trial.heard if TASKS[trial.task].ordered else tuple(random.sample(trial.heard, len(trial.heard)))
    return Step("trial", task=trial.task, trial=trial.id, sounds=heard, number=number)
