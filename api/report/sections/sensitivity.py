"""Whose voices listeners tell apart: by task, speaker, condition and item."""

import polars as pl

from .. import dot_plots, drawing
from ..parts import Answer, Exhibit, Panel, Section, Table
from ..study import CONDITION_NAME, Study, by_task
from ..wording import count, estimate, per_task, percent

MOST_CONDITION_PANELS = 6


def section(study: Study) -> Section:
    chance = study.view("task_performance").select("task", "chance")
    tasks = study.view("task_performance_intervals").join(chance, on="task").drop_nulls("accuracy")
    speakers = study.view("speaker_sensitivity_intervals").drop_nulls("accuracy")
    speakers = speakers.with_columns(name=study.speaker_name())
    return Section(
        "sensitivity",
        "Whose voices do listeners tell apart?",
        [_tasks(tasks), _speakers(speakers), _conditions(study), _items(study)],
        _answer(tasks, speakers),
    )


def _hardest_first(speakers: pl.DataFrame) -> pl.DataFrame:
    """Among many, the lowest estimates are of speakers who were seldom heard, so go by the upper ends."""
    end = "_high" if speakers.height > dot_plots.MOST_NAMED else ""
    return speakers.sort(f"d_prime{end}", f"accuracy{end}", "name", nulls_last=True)


def _answer(tasks: pl.DataFrame, speakers: pl.DataFrame) -> Answer | None:
    if tasks.is_empty():
        return None
    title, rows = by_task(tasks)[0]
    task = rows.row(0, named=True)
    ranked, sentences = _hardest_first(speakers.filter(task=task["task"]).drop_nulls("d_prime")), []
    if ranked.height > 1:
        hardest = ranked.row(0, named=True)
        sentences.append(
            f"The hardest speaker is {hardest['name']}, with a d′ of {estimate(hardest, 'd_prime')}."
        )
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
    header = ["Task", "Decisions", "Sensitivity", "Specificity", "Accuracy", "Chance", "d′", "Criterion"]
    return Exhibit(
        "tasks",
        "Performance in each task",
        "Sensitivity is the share of right decisions when the speaker is the same, or is in the lineup; "
        "specificity, when not. A criterion above 0 is a lean towards “different”. Brackets hold 95% "
        "intervals, and in a sort each pair of recordings is a decision.",
        f"Not counted: {count(tasks['non_answers'].sum(), 'non-answer')} and "
        f"{count(tasks['excluded_responses'].sum(), 'response')} of excluded listeners.",
        tasks,
        table=Table(header, rows),
    )


def _speakers(speakers: pl.DataFrame) -> Exhibit | None:
    parts, panels = by_task(speakers), []
    for title, rows in parts:
        series = {
            rate.capitalize(): dot_plots.rates(rows, "name", rate) for rate in ("sensitivity", "specificity")
        }
        known = [name for name, part in series.items() if part.height]
        what = known[0] if len(known) == 1 else "Correct decisions"
        panels += dot_plots.panels(title, _hardest_first(rows)["name"].to_list(), series, what, "speaker")
    if not panels:
        return None
    many = max(rows.height for _, rows in parts) > dot_plots.MOST_NAMED
    decisions = (pl.col("target_responses") + pl.col("nontarget_responses")).sum()
    return Exhibit(
        "speakers",
        "Sensitivity and specificity by speaker",
        "A speaker with low sensitivity is taken for two people, and one with low specificity is mistaken "
        "for others. The lowest d′ is at the top. Whiskers are 95% intervals that allow for listeners and "
        "items, so a speaker in few trials has wide ones."
        + (" Among many speakers, the hardest are those whose interval for d′ ends lowest." if many else ""),
        " ".join(
            f"{title}: {count(rows.height, 'speaker')}, {count(rows.select(decisions).item(), 'decision')}."
            for title, rows in parts
        )
        + " A pair can count for both its speakers.",
        speakers.drop("name", "^adjusted_.*$"),
        panels,
    )


def _conditions(study: Study) -> Exhibit | None:
    conditions = study.view("confidence_by_condition_intervals").drop_nulls(["accuracy", "condition"])
    if conditions.is_empty():
        return None
    parts = by_task(conditions)
    return Exhibit(
        "conditions",
        "Accuracy by condition",
        "Each dot is the accuracy of all listeners together, with a 95% interval. The grey box below it "
        "spans the middle half of the listeners' own accuracies, and its whiskers span them all.",
        per_task(parts, pl.col("scored_responses").sum(), "decision"),
        conditions.select(
            "study", "task", "condition", "^(scored|correct)_responses$", "listeners", "^accuracy.*$"
        ),
        [panel for title, rows in parts for panel in _condition_panels(study, title, rows)],
    )


def _condition_panels(study: Study, title: str, rows: pl.DataFrame) -> list[Panel]:
    rows = rows.with_columns(CONDITION_NAME)
    series = {"Accuracy": dot_plots.rates(rows, "condition", "accuracy")}
    names = rows.sort("accuracy", "condition")["condition"].to_list()
    if len(names) > dot_plots.MOST_NAMED:
        return dot_plots.panels(title, names, series, "Accuracy", "condition")
    listeners = study.view("listener_performance", task=rows["task"][0], group_by="condition")
    listeners = listeners.with_columns(CONDITION_NAME)
    axes = dot_plots.named(names, series, "Accuracy", row_in=0.34)
    line = {"color": drawing.GREY, "linewidth": 0.7}
    axes.boxplot(
        [listeners.filter(condition=name)["accuracy"].drop_nulls().to_numpy() for name in names],
        positions=[place + 0.28 for place in range(len(names))],
        orientation="horizontal",
        widths=0.22,
        whis=(0, 100),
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
        "Whiskers are 95% intervals over listeners.",
        per_task(parts, pl.col("item").n_unique(), "item"),
        items.select("study", "task", "condition", "item", "^(scored|correct)_responses$", "^accuracy.*$"),
        panels,
    )
