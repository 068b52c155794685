"""Whose voices listeners tell apart: by task, speaker, condition and item."""

import polars as pl

from ....store.quoting import literal
from ....store.tasks import TASKS
from .. import dot_plots, drawing, needs
from ..decisions import Decisions, per_task
from ..parts import Answer, Exhibit, Lacking, Panel, Section, Table
from ..study import CONDITION_NAME, Study, by_task
from ..wording import count, estimate, percent
from . import speakers

MOST_CONDITION_PANELS = 6
_BOX = {
    "lowest_listener": 0,
    "lower_quartile": 0.25,
    "median": 0.5,
    "upper_quartile": 0.75,
    "highest_listener": 1,
}


_UNDECIDED = "No answer on a trial with a known truth is a decision, as a rating at the midpoint is none."


def section(study: Study) -> Section:
    scored = {
        name: part for name, each in study.decisions.items() if (part := each.having("correct")).responses
    }
    tasks = _performance(study, scored) if scored else pl.DataFrame()
    return Section(
        "sensitivity",
        "Whose voices do listeners tell apart?",
        [_tasks(study, tasks), speakers.exhibit(study), _conditions(study, scored), _items(study, scored)],
        _answer(study, tasks.drop_nulls("accuracy"), scored) if scored else None,
    )


def _performance(study: Study, scored: dict[str, Decisions]) -> pl.DataFrame:
    sizes = pl.DataFrame(
        {"task": name, "responses": each.responses, "chance": each.rows["chance"].mean()}
        for name, each in scored.items()
    )
    tasks = study.view("task_performance_intervals").join(sizes, on="task")
    # With one kind of truth, accuracy only measures a lean towards that answer. A forced choice has no lean.
    forced = pl.col("task").is_in([task.name for task in TASKS.values() if task.forced_choice])
    both_truths = pl.min_horizontal("target_responses", "nontarget_responses") > 0
    return tasks.with_columns(pl.when(both_truths | forced).then(pl.col("^accuracy.*$", "chance")))


def _answer(study: Study, tasks: pl.DataFrame, scored: dict[str, Decisions]) -> Answer | None:
    if tasks.is_empty():
        return None
    title, rows = by_task(tasks)[0]
    task = rows.row(0, named=True)
    whole = f"Over {scored[task['task']].counted} it is {estimate(task, 'accuracy', rate=True)}"
    whole += "." if task["d_prime"] is None else f", and d′ is {estimate(task, 'd_prime')}."
    meaning = f"correct in the {title.lower()} task, where guessing would reach {percent(task['chance'])}"
    return Answer(percent(task["accuracy"]), meaning, [whole, *speakers.hardest(study, task["task"])])


def _tasks(study: Study, tasks: pl.DataFrame) -> Exhibit | Lacking:
    title = "Performance in each task"
    if tasks.is_empty():
        return needs.lacking(study, title, *needs.ACCURACY, otherwise=_UNDECIDED)
    rows, notes = [], []
    for name, part in by_task(tasks):
        row = part.row(0, named=True)
        rows.append(
            [
                name,
                *(f"{row[size]:,}" for size in ("listeners", "responses")),
                *(estimate(row, rate, rate=True) for rate in ("sensitivity", "specificity", "accuracy")),
                percent(row["chance"]),
                estimate(row, "d_prime"),
                estimate(row, "criterion"),
            ]
        )
        of_pairs = TASKS[row["task"]].many_decisions
        if of_pairs:
            pairs = count(row["target_responses"] + row["nontarget_responses"], "pair")
            notes.append(f"{name}: the rates are over the {pairs} of recordings in those responses.")
        if row["non_answers"]:
            undecided = count(row["non_answers"], "pair" if of_pairs else "response")
            notes.append(f"{name}: {undecided} without a decision, and not counted.")
    header = ["Task", "Listeners", "Responses", "Sensitivity", "Specificity", "Accuracy", "Chance"]
    return Exhibit(
        "tasks",
        title,
        "Sensitivity is the share of right decisions when the speaker is the same, or is in the lineup; "
        "specificity, when not. A criterion above 0 is a lean towards “different” or “absent”. Brackets hold "
        "95% intervals."
        + (" A task with one kind of truth has no accuracy." if tasks["accuracy"].has_nulls() else ""),
        " ".join(notes),
        tasks,
        table=Table([*header, "d′", "Criterion"], rows),
    )


def _conditions(study: Study, scored: dict[str, Decisions]) -> Exhibit | Lacking:
    title = "Accuracy by condition"
    if not scored:
        return needs.lacking(study, title, *needs.ACCURACY, otherwise=_UNDECIDED)
    conditions = pl.concat(
        each.means("correct", "accuracy", "condition").join(_boxes(each), on="condition", how="left")
        for each in scored.values()
    ).sort("task", "condition")
    parts = by_task(conditions)
    boxed = any(rows.height <= dot_plots.MOST_NAMED and rows["median"].count() for _, rows in parts)
    return Exhibit(
        "conditions",
        title,
        "Each dot is the accuracy of all listeners together, with a 95% interval. "
        + dot_plots.order_note((rows.height for _, rows in parts), "accuracy", "condition")
        + (
            " A grey box spans the middle half of the listeners' own accuracies, and its whiskers all."
            if boxed
            else ""
        ),
        per_task(scored.values()),
        conditions,
        [panel for name, rows in parts for panel in _condition_panels(name, rows)],
    )


def _boxes(scored: Decisions) -> pl.DataFrame:
    """The spread of the listeners' own accuracies. Where each gave one answer, those are only 0 and 1."""
    listeners = scored.rows.group_by("condition", "listener").agg(pl.len(), accuracy=pl.mean("correct"))
    spread = {name: pl.col("accuracy").quantile(share, "linear") for name, share in _BOX.items()}
    return listeners.filter(pl.max("len").over("condition") > 1).group_by("condition").agg(**spread)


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


def _items(study: Study, scored: dict[str, Decisions]) -> Exhibit | Lacking:
    title = "Accuracy by twin pair or other item"
    stated = study.snapshot.frame(
        "SELECT comparison_id FROM derived.comparison "
        f"WHERE study = {literal(study.name)} AND item IS NOT NULL"
    )["comparison_id"]
    counts = stated.len() and per_task(
        each.where(pl.col("comparison_id").is_in(stated.implode())) for each in scored.values()
    )
    if not counts:
        why = "No answered trial has an item, which is what several trials share. Load a column `item`."
        return needs.lacking(study, title, *needs.ACCURACY, otherwise=why, command=needs.LOAD_ANSWERS)
    items, groups = study.view("item_accuracy").drop_nulls("accuracy"), {}
    for name, rows in by_task(items.with_columns(CONDITION_NAME)):
        if rows["condition"].n_unique() > MOST_CONDITION_PANELS:
            groups[name] = rows.with_columns(item=pl.format("{}, {}", "item", "condition"))
        else:
            conditions = rows.sort("condition").partition_by("condition")
            groups |= {f"{name}: {part['condition'][0]}": part for part in conditions}
    panels = []
    for heading, part in groups.items():
        names = part.sort("accuracy", "item")["item"].to_list()
        series = {"Accuracy": dot_plots.rates(part, "item", "accuracy")}
        panels += dot_plots.panels(heading, names, series, "Accuracy", "item")
    return Exhibit(
        "items",
        title,
        "An item is what several trials share, such as a pair of voice twins. Intervals are 95%, over "
        f"listeners. {dot_plots.order_note(map(len, groups.values()), 'accuracy', 'item')}",
        f"{count(items['item'].n_unique(), 'item')}. {counts}",
        items.select("task", "condition", "item", "^(scored|correct)_responses$", "^accuracy.*$"),
        panels,
    )
