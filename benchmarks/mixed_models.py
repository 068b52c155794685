"""Mixed models beside R's lme4, on the same tables.

Both sides are timed inside a running process, from a table in memory to a fit with its standard errors, and
take the best of three runs (voxsim: one). lme4 has its default settings, which are faster than the tight ones
that the tests compare with. earwitness also prepares Satterthwaite's degrees of freedom. The first three
tables are the simulated ones of tests/r_reference. Needs Rscript with lme4.
"""

import json
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from harness import Comparison, Unavailable, provided, timed

from earwitness.analysis import mixed

REFERENCE = Path(__file__).parent.parent / "tests" / "r_reference"

LME4 = """
suppressMessages(library(lme4))
arguments <- commandArgs(TRUE)
rows <- read.csv(arguments[1], stringsAsFactors = TRUE)
formula <- as.formula(arguments[2])
fit <- function() {
  model <- if (arguments[3] == "True") glmer(formula, rows, family = binomial) else lmer(formula, rows)
  vcov(model)
  model
}
invisible(lmer(Reaction ~ Days + (1 | Subject), sleepstudy))  # loads what a first fit needs
seconds <- Inf
for (run in seq_len(as.integer(arguments[4]))) seconds <- min(seconds, system.time(model <- fit())[[3]])
cat("[", paste(sprintf("%.12g", c(seconds, -2 * logLik(model), fixef(model))), collapse = ","), "]")
"""


@dataclass(frozen=True)
class Case:
    work: str
    rows: pl.DataFrame
    outcome: str
    factors: list[str]
    random: list[str]
    logistic: bool = False
    repeats: int = 3


def cases() -> Iterator[Case]:
    tasks, twins = (
        pl.read_csv(REFERENCE / f"{name}_responses.csv", infer_schema_length=None)
        for name in ("tasks", "twins")
    )
    crossed = ["listener", "trial"]
    yield Case("O'Brien's linear model", tasks, "adjusted", ["task", "speaker", "response"], ["listener"])
    yield Case("Crossed linear model", tasks, "adjusted", ["task", "response"], crossed)
    yield Case("Crossed logistic model", twins, "correct", ["type"], crossed, logistic=True)
    voxsim = pl.read_csv(
        provided("EARWITNESS_TEST_DATA") / "listeners" / "voxsim" / "voxsim_train_list_raw.txt",
        has_header=False,
        new_columns=["a", "b", "same", "listener", "rating"],
    ).select(
        "listener",
        "rating",
        "same",
        trial=pl.col("a") + pl.col("b"),
        correct=((pl.col("rating") > 3) == (pl.col("same") == 1)).cast(pl.Int8),
    )
    yield Case("Crossed linear model of voxsim", voxsim, "rating", ["same"], crossed, repeats=1)
    yield Case(
        "Crossed logistic model of voxsim", voxsim, "correct", ["same"], crossed, logistic=True, repeats=1
    )


def ours(case: Case) -> mixed.MixedFit:
    fit = mixed.fit_logistic if case.logistic else mixed.fit_linear
    return fit(case.rows, case.outcome, mixed.fixed_effects(case.rows, case.factors), case.random)


def theirs(case: Case, scratch: Path) -> list[float]:
    """Seconds, the criterion, and the coefficients."""
    script, table = scratch / "fit.R", scratch / "rows.csv"
    script.write_text(LME4, encoding="utf-8")
    case.rows.write_csv(table)
    formula = f"{case.outcome} ~ {' * '.join(case.factors)}" + "".join(
        f" + (1 | {name})" for name in case.random
    )
    command = ["Rscript", script, table, formula, str(case.logistic), str(case.repeats)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def compare(scratch: Path) -> Iterator[Comparison]:
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", "library(lme4)"], capture_output=True).returncode
    ):
        raise Unavailable("Rscript with lme4 is not installed")
    for case in cases():
        seconds, fit = timed(lambda case=case: ours(case), case.repeats)
        their_seconds, criterion, *coefficients = theirs(case, scratch)
        gap = float((np.abs(fit.coefficients - coefficients) / np.sqrt(fit.covariance.diagonal())).max())
        if gap > 0.05 or abs(fit.criterion / criterion - 1) > 1e-5:
            raise AssertionError(
                f"{case.work}: criterion {fit.criterion} against {criterion}, coefficients {gap} SE apart"
            )
        work = f"{case.work}, {case.rows.height:,} responses"
        yield Comparison(work, "lme4", seconds, their_seconds, 2, f"coefficients within {gap:.1g} SE")
