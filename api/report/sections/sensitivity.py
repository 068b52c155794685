"""Whose voices listeners tell apart: by task, speaker, condition and item."""

import polars as pl

from ....store.tasks import TASKS
from .. import dot_plots, drawing
from ..parts import Answer, Exhibit, Panel, Section, Table
from ..study import CONDITION_NAME, Study, by_task
from ..wording import estimate, per_task, percent
from . import speakers

MOST_CONDITION_PANELS = 6
_BOX = {
    "lowest_listener": 0,
    "lower_quartile": 0.25,
    "median": 0.5,
    "upper_quartile": 0.75,
    "highest_listener": 1,
}


def section(study: Study) -> Section:
    chance = study.view("task_performance").select("task", "chance")
    tasks = study.view("task_performance_intervals").join(chance, on="task").drop_nulls("accuracy")
    # With one kind of truth, accuracy only measures a lean towards that answer.
    both_truths = pl.min_horizontal("target_responses", "nontarget_responses") > 0
    tasks = tasks.with_columns(pl.when(both_truths).then(pl.col("^accuracy.*$", "chance")))
    ranked = speakers.ranked(study) if tasks.height else pl.DataFrame()
    return Section(
        "sensitivity",
        "Whose voices do listeners tell apart?",
        [_tasks(tasks), speakers.exhibit(ranked), _conditions(study), _items(study)],
        _answer(tasks.drop_nulls("accuracy"), ranked),
    )


def _answer(tasks: pl.DataFrame, ranked: pl.DataFrame) -> Answer | None:
    if tasks.is_empty():
        return None
    title, rows = by_task(tasks)[0]
    task = rows.row(0, named=True)
    sentences = speakers.hardest(ranked, task["task"])
    if task["d_prime"] is not None:
        sentences.append(f"Over all voices, d′ is {estimate(task, 'd_prime')}.")
    meaning = f"correct in the {title.lower()} task, where guessing would reach {percent(task['chance'])}"
    return Answer(percent(task["accuracy"]), meaning, sentences)


def _tasks(tasks: pl.DataFrame) -> Exhibit | None:
    if tasks.is_empty():
        return None
    rows = [
        [
            title,
            f"{row['target_responses'] + row['nontarget_responses']:,}",
            *(estimate(row, rate, rate=True) for rate in ("sensitivity", "specificity", "accuracy")),
            percent(row["chance"]),
            estimate(row, "d_prime"),
            estimate(row, "criterion"),
        ]
        for title, part in by_task(tasks)
        for row in part.iter_rows(named=True)
    ]
    notes = [
        f"In the {task.title.lower()} task, each pair of recordings is a decision."
        for task in TASKS.values()
        if task.many_decisions and task.name in tasks["task"]
    ]
    if undecided := [(title, part) for title, part in by_task(tasks) if part["non_answers"][0]]:
        notes.append(
            f"Left undecided, and not counted. {per_task(undecided, pl.col('non_answers'), 'decision')}"
        )
    header = ["Task", "Decisions", "Sensitivity", "Specificity", "Accuracy", "Chance", "d′", "Criterion"]
    return Exhibit(
        "tasks",
        "Performance in each task",
        "Sensitivity is the share of right decisions when the speaker is the same, or is in the lineup; "
        "specificity, when not. A criterion above 0 is a lean towards “different” or “absent”. Brackets hold "
        "95% intervals."
        + (" A task with one kind of truth has no accuracy." if tasks["accuracy"].has_nulls() else ""),
        " ".join(notes),
        tasks,
        table=Table(header, rows),
    )


def _conditions(study: Study) -> Exhibit | None:
    conditions = study.view("confidence_by_condition_intervals").drop_nulls(["accuracy", "condition"])
    if conditions.is_empty():
        return None
    spread = {name: pl.col("accuracy").quantile(share, "linear") for name, share in _BOX.items()}
    # Where each listener gave one answer, their accuracies are only 0 and 1.
    has_spread = (pl.col("target_responses") + pl.col("nontarget_responses")).max().over(
        "task", "condition"
    ) > 1
    boxes = (
        study.view("listener_performance", group_by="condition")
        .filter(has_spread)
        .group_by("task", "condition")
        .agg(**spread)
    )
    conditions = conditions.join(boxes, on=["task", "condition"], how="left", maintain_order="left")
    parts = by_task(conditions)
    boxed = any(rows.height <= dot_plots.MOST_NAMED and rows["median"].count() for _, rows in parts)
    return Exhibit(
        "conditions",
        "Accuracy by condition",
        "Each dot is the accuracy of all listeners together, with a 95% interval."
        + (
            " A grey box spans the middle half of the listeners' own accuracies, and its whiskers all."
            if boxed
            else ""
        ),
        per_task(parts, pl.col("scored_responses").sum(), "decision"),
        conditions.select(
            "study", "task", "condition", "^(scored|correct)_responses$", "listeners", "^accuracy.*$", *spread
        ),
        [panel for title, rows in parts for panel in _condition_panels(title, rows)],
    )


def _condition_panels(title: str, rows: pl.DataFrame) -> list[Panel]:
    rows = rows.with_columns(CONDITION_NAME)
    series = {"Accuracy": dot_plots.rates(rows, "condition", "accuracy")}
    names = rows.sort("accuracy", "condition")["condition"].to_list()
    if len(names) > dot_plots.MOST_NAMED:
        return dot_plots.panels(title, names, series, "Accuracy", "condition")
    axes = dot_plots.named(names, series, "Accuracy", row_in=0.34)
    line = {"color": drawing.GREY, "linewidth": 0.7}
    boxes = rows.sort("accuracy", "condition").with_row_index().drop_nulls("median")
    if boxes.is_empty():
        return [drawing.finish(axes, title)]
    axes.bxp(
        [
            dict(zip(("whislo", "q1", "med", "q3", "whishi"), box, strict=True))
            for box in boxes.select(*_BOX).rows()
        ],
        positions=[place + 0.28 for place in boxes["index"]],
        orientation="horizontal",
        widths=0.22,
        showfliers=False,
        manage_ticks=False,
        patch_artist=True,
        showcaps=False,
        boxprops={"facecolor": drawing.PALE, "edgecolor": drawing.GREY, "linewidth": 0.7},
        whiskerprops=line,
        medianprops=line | {"color": drawing.INK},
    )
    return [drawing.finish(axes, title)]


def _items(study: Study) -> Exhibit | None:
    items = study.view("item_accuracy").drop_nulls(["accuracy", "condition"])
    parts, panels = by_task(items.with_columns(CONDITION_NAME)), []
    for title, rows in parts:
        if rows["condition"].n_unique() > MOST_CONDITION_PANELS:
            groups = {title: rows.with_columns(item=pl.format("{}, {}", "item", "condition"))}
        else:
            conditions = rows.sort("condition").partition_by("condition")
            groups = {f"{title}: {part['condition'][0]}": part for part in conditions}
        for heading, part in groups.items():
            names = part.sort("accuracy", "item")["item"].to_list()
            series = {"Accuracy": dot_plots.rates(part, "item", "accuracy")}
            panels += dot_plots.panels(heading, names, series, "Accuracy", "item")
    if not panels:
        return None
    return Exhibit(
        "items",
        "Accuracy by twin pair or other item",
        "An item is what several trials share, such as a pair of voice twins. The hardest is at the top. "
        "Intervals are 95%, over listeners.",
        per_task(parts, pl.col("item").n_unique(), "item"),
        items.select("study", "task", "condition", "item", "^(scored|correct)_responses$", "^accuracy.*$"),
        panels,
    )
