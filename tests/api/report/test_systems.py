"""The report's leaderboard and Tippett plots."""

import numpy as np
import pytest
from reports import Report
from simulated_hearing import STUDY


@pytest.mark.slow
def test_the_leaderboard_and_the_tippett_plot_show_the_stored_figures(rated, sqlite_only, tmp_path):
    rated("calibrate", *STUDY, "--from", "heard", "--listeners", "--system", "$a_{b}$ <i>")
    page = Report(rated, tmp_path, *STUDY)
    board = rated.sql("FROM system_leaderboard ORDER BY truth, rank")
    assert [row[1:3] for row in page.cells["leaderboard"]] == [[r["system"], str(r["rank"])] for r in board]
    assert [row[4].endswith("*") for row in page.cells["leaderboard"][:3]] == [False, True, True]
    drawn = [float(row["pearson_r"]) for row in page.rows["leaderboard"]]
    assert drawn == pytest.approx([row["pearson_r"] for row in board], abs=1e-6)

    scores = rated.sql("FROM trial_scores WHERE system LIKE '$%' AND truth = 'same'")
    ratios = np.array([row["score"] for row in scores]) / np.log(10)
    assert len(page.rows["tippett"]) > 100
    for row in page.rows["tippett"]:
        assert float(row["same_share"]) == pytest.approx(
            np.mean(ratios >= float(row["log10_lr"]) - 1e-4), abs=0.015
        )
    assert (
        any(label.startswith("$a_{b}$ <i>: Cllr") for label in page.labels("tippett"))
        and "i" not in page.tags
    )
