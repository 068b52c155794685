"""Whether two studies, tasks or groups of listeners find the same speakers alike."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import polars as pl

from ...analysis.undefined import Undefined
from .. import questions
from ..questions import Texts
from ..snapshot import Snapshot
from .scope import Scope, Study, Subset, Table, Task, interval

CORRELATION = Table(
    "LikenessCorrelation",
    "Two sets of `voiceLikeness`, correlated over the pairs of speakers that both have.",
    other_study="text: The second study's name.",
    other_task="text: Its task.",
    method="text: `pearson` or `spearman`.",
    speakers="int: The speakers in those pairs.",
    pairs="int: The pairs.",
    **interval("r", "The correlation. Its interval is a jackknife over speakers, since pairs share them."),
    p="float: The two-sided p of no correlation, by the same jackknife.",
    other_responses="int: The second side's responses to those pairs.",
)


def likeness_correlation(
    snapshot: Snapshot,
    study: Study,
    *,
    task: Task = None,
    subset: Subset = None,
    other_study: Annotated[str | None, "The second study. Default: the same one."] = None,
    other_task: Annotated[str | None, "Only this task of the second study."] = None,
    other_subset: Annotated[Texts, "Use only these of its responses, as in `listener.group=trained`."] = None,
) -> Annotated[pl.DataFrame, CORRELATION]:
    """Correlates the likeness of speakers in two studies, two tasks or two groups of listeners.

    Speakers are matched by their corpus and key or, where the sides share no corpus, by their key.
    """
    ours = Scope(snapshot, study, task, subset, None)
    theirs = Scope(snapshot, other_study or study, other_task, other_subset, None)
    first, second = (
        questions.view(snapshot, "voice_likeness", study=each.study, task=each.task, subset=each.subset)
        for each in (ours, theirs)
    )
    same_answers = study == theirs.study and questions.listed(subset) == questions.listed(other_subset)

    def records() -> Iterator[Mapping[str, Any]]:
        for (one,), own in first.group_by("task", maintain_order=True):
            for (other,), others in second.group_by("task", maintain_order=True):
                is_mirror = one > other and not (task or other_task)
                if not (same_answers and (one == other or is_mirror)):
                    labels = {
                        "task": one,
                        "other_task": other,
                        "excluded_responses": own["excluded_responses"][0],
                    }
                    yield from (labels | row for row in _correlations(_matched(own, others)))

    reason = "This needs two studies, tasks or subsets with answers about speakers who are known."
    found = list(records()) or [{"task": task, "responses": 0, "excluded_responses": 0, "reason": reason}]
    return CORRELATION.frame(({"study": study, "other_study": theirs.study, **row} for row in found), ())


def _matched(first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    """The pairs that both have, as speakers `a` and `b`, with the second's columns ending in `_other`."""
    corpora = [{*side["corpus_a"], *side["corpus_b"]} for side in (first, second)]
    names = ("speaker", "corpus") if corpora[0] & corpora[1] else ("speaker",)
    a, b = (pl.concat_str((f"{name}_{end}" for name in names), separator="\0") for end in "ab")
    # Without their corpus, two people on one side may have one key, and then neither can be matched.
    sides = (side.select("likeness", "responses", a=a, b=b).remove(a=pl.col("b")) for side in (first, second))
    first, second = (side.unique(["a", "b"], keep="none") for side in sides)
    return first.join(second, on=["a", "b"], suffix="_other").sort("a", "b")


def _correlations(pairs: pl.DataFrame) -> Iterator[dict[str, Any]]:
    from ...analysis.pair_correlation import correlate_pairs

    counts = {"speakers": pl.concat([pairs["a"], pairs["b"]]).n_unique(), "pairs": pairs.height}
    counts |= {"responses": pairs["responses"].sum(), "other_responses": pairs["responses_other"].sum()}
    values = pairs.select("a", "b", first="likeness", second="likeness_other")
    ranks = values.with_columns(pl.col("first", "second").rank())
    for method, rows in (("pearson", values), ("spearman", ranks)):
        try:
            yield counts | {"method": method} | correlate_pairs(rows)
        except Undefined as reason:
            yield counts | {"method": method, "reason": str(reason)}
