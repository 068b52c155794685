"""The systems, ranked by how well they predict listeners."""

from typing import Any

import polars as pl

from .. import dot_plots, drawing, needs
from ..parts import Exhibit, Lacking, Panel, Table
from ..study import PAIR_TRUTHS, Study, by_task
from ..wording import UNDEFINED, count, estimate, number, percent

TITLE = "Which system predicts listeners best"
MOST_SHOWN = 12  # of each ranking

# Foils and twins are different speakers, so those pairs come first.
_TRUTHS = {"different": PAIR_TRUTHS["different"], "same": PAIR_TRUTHS["same"], None: "speakers unknown"}


def leaderboard(study: Study) -> Exhibit | Lacking:
    rows = study.view("system_leaderboard") if len(study.all_systems) > 1 else None
    if rows is None or not rows["rank"].count():
        otherwise = "A ranking needs two systems that have scored pairs on which the listeners' answers vary."
        command = "train listeners --study {study} --name NAME" if rows is None else None
        return needs.lacking(
            study, TITLE, needs.RESPONSES, needs.SCORES, otherwise=otherwise, command=command
        )
    boards = {
        f"{title}, {name}": board
        for title, of_task in by_task(rows)
        for truth, name in _TRUTHS.items()
        if (board := of_task.filter(pl.col("truth").eq_missing(truth)))["rank"].count()
    }
    shown = {title: board.head(MOST_SHOWN) for title, board in boards.items()}
    reading = (
        "r is between a system's scores and the listeners' mean likeness for each pair of recordings, with "
        "its 95% interval. The systems of a ranking are judged on the same pairs. Intervals can overlap "
        "although one system is reliably better, so read the gap to the first: a star marks a gap whose "
        "interval is above 0."
    )
    if any(board["ceiling"][0] is not None for board in boards.values()):
        reading += " The dashed line is the noise ceiling, which a perfect system could expect."
    if any(board["rank"].has_nulls() for board in shown.values()):
        reading += " A system without a rank has scored too few of the pairs, or gives them all one score."
    counts = [f"{title}: {count(board['pairs'][0], 'pair')}." for title, board in boards.items()]
    if any(board.height > MOST_SHOWN for board in boards.values()):
        counts.append(f"The first {MOST_SHOWN} of each ranking are shown, and the CSV has all.")
    table = Table(
        ["Pairs", "System", "Rank", "r", "Gap to the first", "Ceiling", "EER"],
        [_cells(title, row) for title, board in shown.items() for row in board.iter_rows(named=True)],
        labels=2,
    )
    panels = [_panel(title, board.drop_nulls("rank")) for title, board in shown.items()]
    return Exhibit("leaderboard", TITLE, reading, " ".join(counts), pl.concat(boards.values()), panels, table)


def _cells(title: str, row: dict[str, Any]) -> list[str]:
    return [
        title if row["rank"] else f"{title}: its own {row['pairs']:,}",
        row["system"],
        str(row["rank"] or UNDEFINED),
        estimate(row, "pearson_r", stem="pearson"),
        estimate(row, "behind") + ("\N{NO-BREAK SPACE}*" if (row["behind_low"] or 0) > 0 else ""),
        number(row["ceiling"]),
        percent(row["eer"], 1),
    ]


def _panel(title: str, board: pl.DataFrame) -> Panel:
    axes, places, style = (
        dot_plots.rows_for(board["system"].to_list(), 0.2),
        range(board.height),
        drawing.series_style(0),
    )
    low, high = board["pearson_low"].to_numpy(), board["pearson_high"].to_numpy()
    axes.hlines(places, low, high, color=style["color"], linewidth=1, zorder=3)
    axes.plot(board["pearson_r"], places, linestyle="none", zorder=4, **style)
    axes.axvline(0, color=drawing.GREY, linewidth=0.6)
    if (ceiling := board["ceiling"][0]) is not None:
        axes.axvline(ceiling, color=drawing.INK, linestyle="--", linewidth=0.9)
    axes.set(xlim=(axes.get_xlim()[0], 1.03), xlabel="r with the listeners")
    return drawing.finish(axes, title)
