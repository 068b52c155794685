"""How well `power` predicts the default test.

    python benchmarks/power.py                  4,000 simulated studies of each case
    python benchmarks/power.py 500 lineup       fewer, of the cases whose names start so

The studies come from the probit model of `analysis/simulation.py`, one answer at a time, and the default
test takes each. The predictor has another model, and is given the variance that many pilots show together.
Then single small pilots each give an 80% interval for the power, which should hold it that often.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
import simulated_designs as designs
from scipy import special

from earwitness.analysis.cluster_robust import Clusters, Estimator
from earwitness.analysis.group_means import GroupMeans
from earwitness.analysis.power import Plan, copied
from earwitness.analysis.power_sources import Moments, fit_pilot
from earwitness.analysis.simulation import Simulation, Spread, chosen

SEED, MOST_ERROR, PILOT_LISTENERS, AT_ONCE = 2028, 0.05, 8, 10
FIRST = pl.col("speakers").list.first()
SEX, TRUTH, PARITY = FIRST % 2, pl.col("same"), pl.col("trial") % 2
_FEW_FOILS = partial(designs.lineup, corpus=22)
_FEW_PAIRS = partial(designs.random_pairs, speakers=10)


@dataclass(frozen=True)
class Case:
    """Each trial is played once for each `version`, 0 and 1, where there is a rule that gives it a `list`."""

    design: Callable[[np.random.Generator], pl.DataFrame]
    group: pl.Expr
    accuracies: tuple[float, float]
    listeners: int = 20
    list: pl.Expr | None = None
    copies: int = 1
    spread: Spread = Spread()  # noqa: RUF009 (it is frozen)


VERSION = pl.col("version")
CASES = {
    "same/different, within speakers": Case(designs.same_different, TRUTH, (0.7, 0.8)),
    "same/different, between speakers": Case(designs.same_different, SEX, (0.65, 0.85)),
    "same/different, twice the voices": Case(designs.same_different, SEX, (0.65, 0.85), 10, copies=2),
    "same/different, between listeners": Case(designs.same_different, VERSION, (0.7, 0.8), 30, VERSION),
    "same/different, speakers all alike": Case(
        designs.same_different, TRUTH, (0.72, 0.78), spread=Spread(speaker=0)
    ),
    "same/different, near the ceiling": Case(designs.same_different, TRUTH, (0.9, 0.96)),
    "even pairs, within speakers": Case(designs.DESIGNS["same/different, even"], TRUTH, (0.7, 0.8)),
    "twins, within items": Case(designs.twins, TRUTH, (0.7, 0.8)),
    "pairs of 10, within speakers": Case(_FEW_PAIRS, TRUTH, (0.68, 0.8)),
    "lineup, within speakers": Case(designs.lineup, TRUTH, (0.45, 0.6)),
    "lineup, between speakers": Case(designs.lineup, SEX, (0.4, 0.7), 80),
    "lineup, counterbalanced lists": Case(
        designs.lineup, VERSION, (0.5, 0.62), list=(VERSION + pl.col("trial") // 2) % 2
    ),
    "lineup, no difference": Case(designs.lineup, TRUTH, (0.5, 0.5)),
    "few foils, no difference": Case(_FEW_FOILS, SEX, (0.6, 0.6)),
    "few foils, twice the voices": Case(_FEW_FOILS, SEX, (0.45, 0.7), copies=2),
    "sort, between items": Case(designs.sort, PARITY, (0.7, 0.8), 10),
    "sort, between speakers": Case(designs.sort, pl.col("target") % 2, (0.65, 0.82), 10),
}


class Studies:
    """The rows of a case's design, and simulated answers to them."""

    def __init__(self, case: Case, random: np.random.Generator, copies: int) -> None:
        trials = case.design(random).with_columns(pl.col("item").rank("dense").cast(pl.Int64))
        if case.list is not None:
            trials = trials.join(pl.DataFrame({"version": [0, 1]}), how="cross")
        trials = trials.with_columns(
            group=case.group.cast(pl.Int64), listener=0 if case.list is None else case.list
        ).with_columns(condition="group", decision=pl.int_range(pl.len()))
        self._sorted = case.design is designs.sort
        if self._sorted:
            trials = trials.explode("stimuli").with_columns(
                speakers=pl.concat_list(pl.col("stimuli") // designs.UTTERANCES)
            )
            trials = trials.with_columns(pile=FIRST.rank("dense").over("trial") - 1)
        # The further voices are made here, and not by the function that the predictor uses.
        numbered = pl.col("item", "trial", "decision", "speakers")
        self._units = pl.concat(trials.with_columns(numbered + 10_000 * copy) for copy in range(copies))
        self._case, self._simulation = case, Simulation(self._units, case.spread)
        self.design = self._units.with_row_index("unit")
        if self._sorted:
            pairs = self.design.join(self.design, on="trial").filter(pl.col("unit") < pl.col("unit_right"))
            self.design = pairs.with_columns(
                speakers=pl.concat_list("speakers", "speakers_right").list.unique(maintain_order=True),
                trial=pl.int_range(pl.len()),
                decision=pl.int_range(pl.len()),
            )

    def rows(self, listeners: int) -> pl.DataFrame:
        """Listeners take the lists in turn."""
        lists = self.design["listener"].n_unique()
        people = pl.DataFrame({"person": np.arange(listeners), "listener": np.arange(listeners) % lists})
        return (
            self.design.cast({"listener": pl.Int64})
            .join(people, on="listener")
            .with_columns(listener="person")
        )

    def answers(self, rows: pl.DataFrame, random: np.random.Generator) -> np.ndarray:
        """Whether each row is answered rightly, by new listeners who hear new voices."""
        accuracy = np.array(self._case.accuracies)[self._units["group"]]
        who, unit = rows["listener"].to_numpy(), rows["unit"].to_numpy()
        right = self._simulation.evidence(random, self._simulation.ease(random), who.max() + 1, accuracy) > 0
        if not self._sorted:
            return right[who, unit].astype(float)
        true, other = self._units["pile"].to_numpy(), rows["unit_right"].to_numpy()
        piles = chosen(random, right, true, 4)
        return ((piles[who, unit] == piles[who, other]) == (true[unit] == true[other])).astype(float)


def compared(rows: pl.DataFrame, answers: Callable[[], np.ndarray], studies: int) -> np.ndarray:
    """Each study's difference, and half its interval's width, by the default test.

    Its estimator takes many studies at once here, and is held to `GroupMeans` on the last one.
    """
    rows, group = rows.select("listener", "item", "speakers", "group"), rows["group"].to_numpy()
    weights, found = np.eye(2)[group] / np.bincount(group), []
    estimator = Estimator(Clusters(rows), np.tile(weights, AT_ONCE))
    for _ in range(studies // AT_ONCE):
        values = np.array([answers() for _ in range(AT_ONCE)]).T
        means = weights.T @ values
        influence = ((values - means[group])[:, :, None] * weights[:, None]).reshape(len(group), -1)
        se, df = estimator.uncertainty(influence).of(np.kron(np.eye(AT_ONCE), [1, -1]))
        found.append([means[0] - means[1], special.stdtrit(df, 0.975) * se])
    last = GroupMeans(rows.with_columns(value=values[:, -1])).pairs()
    np.testing.assert_allclose(last["high"].item(), np.sum(found[-1], axis=0)[-1], atol=1e-9)
    return np.hstack(found)


def measure(name: str, studies: int, pilots: int = 0, seed: int = SEED) -> dict[str, float]:
    """The predicted and the real power and width, and how often a small pilot's interval held that power."""
    case = CASES[name]
    one, whole = (Studies(case, np.random.default_rng(seed), copies) for copies in (1, case.copies))
    random, rows = np.random.default_rng([seed, *name.encode()]), whole.rows(case.listeners)
    differences, margins = compared(rows, lambda: whole.answers(rows, random), studies)
    power, width = float((abs(differences) > margins).mean()), 2 * float(margins.mean())

    rows = one.rows(PILOT_LISTENERS)
    moments, values = Moments(rows), np.array([one.answers(rows, random) for _ in range(1_000)]).T
    means = (moments.means @ values).mean(1)
    sds, design = np.sqrt(means * (1 - means)), copied(one.design, case.copies)
    shares = moments.shares(moments.of(values / sds[moments.group, None]).mean(1))
    each, difference = case.listeners // design["listener"].n_unique(), -differences.mean()
    forecast = Plan(design, shares, sds).forecast(each)

    held = []
    for answers in values.T[: pilots if np.ptp(case.accuracies) else 0]:
        pilot = fit_pilot(rows.with_columns(value=answers))
        low, high = (
            Plan(design, pilot.shares, sds).forecast(each).power_range(difference, pilot, estimated=False)
        )
        held.append(low <= power <= high)
    return {
        "predicted": forecast.power(difference),
        "real": power,
        "predicted_width": forecast.interval_width,
        "real_width": width,
        "held": float(np.mean(held)) if held else np.nan,
    }


def main(studies: str = "4000", *starts: str) -> None:
    print("| Case | Predicted | Rejected | Predicted width | Real width | Pilots' intervals held it | |")
    print("|---|---|---|---|---|---|---|")
    for name in (name for name in CASES if name.startswith(starts or "")):
        predicted, real, *widths, held = measure(name, int(studies), pilots=int(studies) // 100).values()
        verdict = "" if abs(predicted - real) <= MOST_ERROR else "MISSED"
        figures = f"{predicted:.1%} | {real:.1%} | {widths[0]:.3f} | {widths[1]:.3f} | {held:.0%}".replace(
            "nan%", ""
        )
        print(f"| {name} | {figures} | {verdict} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
