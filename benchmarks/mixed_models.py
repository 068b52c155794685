"""Mixed models beside R's lme4 and ordinal, on the same tables.

Both sides are timed inside a running process, from a table in memory to a fit with its standard errors. A fit
that R makes in under a second takes the best of three runs. R has its default settings, which are faster than
the tight ones that the tests compare with. earwitness also prepares the degrees of freedom. The simulated
tables are those of tests/r_reference. Needs Rscript with lme4 and ordinal.
"""

import json
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from harness import Comparison, Unavailable, provided, timed

from earwitness.analysis import mixed

REFERENCE = Path(__file__).parent.parent / "tests" / "r_reference"
TARGET = 3

R = """
suppressMessages({library(lme4); library(ordinal)})
arguments <- commandArgs(TRUE)
rows <- read.csv(arguments[1], stringsAsFactors = TRUE)
formula <- as.formula(arguments[2])
family <- arguments[3]
if (family == "ordinal") rows[[all.vars(formula)[1]]] <- ordered(rows[[all.vars(formula)[1]]])
fit <- function() {
  model <- switch(family,
    gaussian = lmer(formula, rows), ordinal = do.call("clmm", list(formula, data = rows)),
    glmer(formula, rows, family = binomial(family)))
  vcov(model)
  model
}
invisible(lmer(Reaction ~ Days + (1 | Subject), sleepstudy))  # loads what a first fit needs
seconds <- Inf
for (run in 1:3) if (run == 1 || seconds < 1) seconds <- min(seconds, system.time(model <- fit())[[3]])
found <- c(seconds, -2 * logLik(model), coef(summary(model))[, 1])
cat("[", paste(sprintf("%.12g", found), collapse = ","), "]")
"""


@dataclass(frozen=True)
class Case:
    work: str
    rows: pl.DataFrame
    formula: str
    family: str = "gaussian"


def cases() -> Iterator[Case]:
    tasks, twins, voices = (
        pl.read_csv(REFERENCE / f"{name}.csv", infer_schema_length=None)
        for name in ("tasks_responses", "twins_responses", "voices")
    )
    crossed, slopes = "(1 | listener) + (1 | trial)", "(1 + truth | listener) + (1 | trial)"
    yield Case("O'Brien's linear model", tasks, "adjusted ~ task * speaker * response + (1 | listener)")
    yield Case("Linear, crossed intercepts", tasks, f"adjusted ~ task * response + {crossed}")
    by_type = "(1 + type | listener) + (1 + type | pair) + (1 | trial)"
    yield Case("Linear, slopes for listeners and items", twins, f"confidence ~ type + {by_type}")
    yield Case("Logit, crossed intercepts", twins, f"correct ~ type + {crossed}", "logit")
    yield Case("Logit, slopes for listeners and items", twins, f"correct ~ type + {by_type}", "logit")
    yield Case("Probit, slopes", voices, f"said ~ truth + score + {slopes}", "probit")
    yield Case("Ordinal, slopes", voices, f"rating ~ truth + score + {slopes}", "ordinal")
    voxsim = pl.read_csv(
        provided("EARWITNESS_TEST_DATA") / "listeners" / "voxsim" / "voxsim_train_list_raw.txt",
        has_header=False,
        new_columns=["a", "b", "truth", "listener", "rating"],
    ).select(
        "listener",
        "rating",
        "truth",
        trial=pl.min_horizontal("a", "b") + pl.max_horizontal("a", "b"),
        said=(pl.col("rating") > 3).cast(pl.Int8),
    )
    yield Case("Linear, crossed intercepts, voxsim", voxsim, f"rating ~ truth + {crossed}")
    yield Case("Linear, slopes, voxsim", voxsim, f"rating ~ truth + {slopes}")
    part = voxsim.filter(pl.col("trial").is_in(voxsim["trial"].unique(maintain_order=True)[:3000].to_list()))
    yield Case("Logit, slopes, part of voxsim", part, f"said ~ truth + {slopes}", "logit")


def theirs(case: Case, scratch: Path) -> list[float]:
    """Seconds, the criterion, and the coefficients."""
    script, table = scratch / "fit.R", scratch / "rows.csv"
    script.write_text(R, encoding="utf-8")
    case.rows.write_csv(table)
    command = ["Rscript", script, table, case.formula, case.family]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def compare(scratch: Path) -> Iterator[Comparison]:
    probe = ["Rscript", "-e", "library(lme4); library(ordinal)"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        raise Unavailable("Rscript with lme4 and ordinal is not installed")
    for case in cases():
        their_seconds, criterion, *coefficients = theirs(case, scratch)
        seconds, fit = timed(
            lambda case=case: mixed.regress(case.rows, case.formula, case.family),
            3 if their_seconds < 1 else 1,
        )
        ours = mixed.coefficient_table(fit)
        gap = ((ours["estimate"] - pl.Series(coefficients)) / ours["se"]).abs().to_numpy().max()
        # At its default tolerances R can stop short of the optimum, which shows in a higher criterion.
        if (
            gap > (0.5 if fit.criterion < criterion - 0.01 else 0.05)
            or abs(fit.criterion / criterion - 1) > 1e-4
        ):
            raise AssertionError(
                f"{case.work}: criterion {fit.criterion} against {criterion}, coefficients {gap} SE apart"
            )
        work, against = (
            f"{case.work}, {case.rows.height:,} responses",
            "ordinal" if fit.thresholds else "lme4",
        )
        yield Comparison(work, against, seconds, their_seconds, TARGET, f"coefficients within {gap:.1g} SE")
