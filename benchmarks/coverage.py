"""How often the default intervals cover the truth, and the default tests find what is not there.

    python benchmarks/coverage.py                     1,000 simulated studies of each design
    python benchmarks/coverage.py 200 lineup sort     fewer studies, of those designs

Each study has new speakers, recordings and listeners, which differ as `Spread` says. The commands load all
the studies of a design into one store, each as a sitting, and the views and analyses answer with
`group_by="sitting"`. A statistic's truth is its value over all those studies together. The sexes and the
conditions do not differ.
"""

import io
import sys
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from scipy import special
from simulated_designs import DESIGNS
from simulated_studies import ACCURACY, SPREAD, Tables, simulate

from earwitness.api import Connection, connect
from earwitness.cli.main import run

SEED = 2028
RICH = "same/different"  # the design on which the costlier analyses are checked too
EACH = {"group_by": "sitting"}
COVERAGE, FALSE_POSITIVES = (0.93, 0.98), (0, 0.07)


def load(tables: Tables, folder: Path) -> Connection:
    options = {
        "corpus": ["--corpus", "c"],
        "responses": ["--corpus", "c", "--study", "s", "--confidence-scale", "1:5"],
        **{system: ["--study", "s", "--system", system] for system in tables.scores},
    }
    for name, frame in {"corpus": tables.corpus, "responses": tables.responses, **tables.scores}.items():
        frame.write_parquet(path := folder / f"{name}.parquet")
        kind = "scores" if name in tables.scores else name
        with redirect_stdout(said := io.StringIO()), redirect_stderr(said):
            failed = run(["--store", str(folder / "store"), "ingest", kind, str(path), *options[name]])
        if failed:
            raise RuntimeError(said.getvalue())
    return connect(folder / "store")


def covers(each: pl.DataFrame, whole: pl.DataFrame, name: str, ends: str = "", **only: str) -> pl.Series:
    """Whether each interval holds the value of all studies together. A missing interval does not."""
    true = whole.filter(True, **only)[name].item()
    each, ends = each.filter(True, **only), ends or name
    return ((each[f"{ends}_low"] <= true) & (true <= each[f"{ends}_high"])).fill_null(False)


def intervals(db: Connection, tables: Tables) -> Iterator[tuple[str, pl.Series]]:
    each, whole = db.task_performance_intervals(**EACH), db.task_performance()
    for name in ("sensitivity", "specificity", "accuracy", "d_prime", "criterion"):
        yield name, covers(each, whole, name)
    points = {"system": "close", "measure": "same_rate", "subset": ["different", "truth=different"]}
    each, whole = (
        db.human_machine_correlation_intervals(**points, **EACH),
        db.human_machine_correlation(**points),
    )
    yield "pearson_r", covers(each, whole, "pearson_r", "pearson")
    yield "spearman_rho", covers(each, whole, "spearman_rho", "spearman")
    each, whole = db.listener_agreement_intervals(**EACH), db.listener_agreement()
    for name in ("krippendorff_alpha", "fleiss_kappa"):
        yield name, covers(each.filter(coefficient=name), whole, name, "agreement")
    if "group" in tables.responses.columns:
        yield "adjusted_rand", covers(db.sort_performance(**EACH), db.sort_performance(), "adjusted_rand")
    if "confidence" in tables.responses.columns:
        yield from further_intervals(db, tables)


def further_intervals(db: Connection, tables: Tables) -> Iterator[tuple[str, pl.Series]]:
    each, whole = db.confidence_by_condition_intervals(**EACH), db.confidence_by_condition()
    yield "confidence_mean", covers(each, whole, "confidence_mean", condition="same")
    yield "type_two_auc", covers(db.type_two_auc("s", **EACH), db.type_two_auc("s"), "auc")
    each, whole = db.discrimination("s", system="close", **EACH), db.discrimination("s", system="close")
    for name in ("human_auc", "human_eer", "system_auc", "system_eer"):
        yield name, covers(each, whole, name)
    each, whole = (db.human_threshold("s", system="close", **groups) for groups in (EACH, {}))
    yield "human_threshold", covers(each, whole, "threshold")
    each, whole = (db.noise_ceiling("s", subset="truth=different", **groups) for groups in (EACH, {}))
    yield "noise_ceiling", covers(each, whole, "ceiling")
    rest = (SPREAD.total**2 - SPREAD.speaker**2) ** 0.5
    ranked = db.speaker_ranking("s", **EACH).join(tables.speaker_effects, on=["sitting", "speaker"])
    true = special.ndtr((SPREAD.total * special.ndtri(ACCURACY) + ranked["effect"].to_numpy()) / rest)
    yield "pooled sensitivity", (ranked["pooled_low"] <= true) & (ranked["pooled_high"] >= true)


def tests(db: Connection, tables: Tables) -> Iterator[tuple[str, pl.Series]]:
    yield "sex", db.compare_groups("s", by="speaker.sex", **EACH).test()["p"]
    yield "condition", db.compare_groups("s", **EACH).test()["p"]
    if "confidence" in tables.responses.columns:
        yield (
            "d_prime by sex",
            db.compare_groups("s", by="speaker.sex", measure="d_prime", **EACH).test()["p"],
        )
        found = db.compare_systems("s", "close", "alike", subset="truth=different", **EACH)
        yield "two systems", found.filter(subset="different")["p"]


def measure(design: str, studies: int, seed: int = SEED, *, rich: bool = False) -> pl.DataFrame:
    """The `share` of studies in which each interval covered, or each test was significant, and its limits."""
    tables = simulate(design, studies, np.random.default_rng([seed, *design.encode()]), rich=rich)
    rows = []
    with TemporaryDirectory() as folder:
        db = load(tables, Path(folder))
        for name, covered in intervals(db, tables):
            rows.append((name, len(covered), covered.mean(), *COVERAGE))
        for name, p in tests(db, tables):
            rows.append((f"test of {name}", p.count(), (p < 0.05).mean(), *FALSE_POSITIVES))
    return pl.DataFrame(rows, ["statistic", "answers", "share", "least", "most"], orient="row")


def main(studies: str = "1000", *designs: str) -> None:
    print("| Design | Statistic | Answers | Covered, or significant | |\n|---|---|---|---|---|")
    for design in designs or DESIGNS:
        for name, answers, share, least, most in measure(design, int(studies), rich=design == RICH).rows():
            verdict = "" if least <= share <= most else "MISSED"
            print(f"| {design} | {name} | {answers} | {share:.1%} | {verdict} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
