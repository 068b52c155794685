"""The listening tasks. Each layer keeps a task's own pieces under the task's `name`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Task:
    """What code that serves every task may need to know of one."""

    name: str
    title: str
    lists_items: bool  # its voices are rows of `trial_item`
    ordered: bool  # the same voices in another order are another trial
    judges_pairs: bool  # a decision is about two voices, and so has one machine score
    many_decisions: bool  # one response holds a decision for each pair of its voices
    has_probe: bool = False  # its items are compared with one voice, and not with each other
    forced_choice: bool = False  # every answer picks a voice, so none means "same" and there is no d′


SAME_DIFFERENT = Task(
    "same_different",
    "Same/different",
    lists_items=False,
    ordered=True,
    judges_pairs=True,
    many_decisions=False,
)
LINEUP = Task(
    "lineup",
    "Lineup",
    lists_items=True,
    ordered=True,
    judges_pairs=False,
    many_decisions=False,
    has_probe=True,
)
SORT = Task("sort", "Sort", lists_items=True, ordered=False, judges_pairs=True, many_decisions=True)
ODD_ONE_OUT = Task(
    "odd_one_out",
    "Odd-one-out",
    lists_items=True,
    ordered=True,
    judges_pairs=False,
    many_decisions=False,
    forced_choice=True,
)

TASKS = {task.name: task for task in (SAME_DIFFERENT, LINEUP, SORT, ODD_ONE_OUT)}
