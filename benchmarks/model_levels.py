"""How often the default linear and logistic models find an effect that is not there.

    python benchmarks/model_levels.py                     1,000 simulated studies of each design
    python benchmarks/model_levels.py 200 lineup sort     fewer studies, of those designs

The studies are those of coverage.py, in which speakers, items and listeners differ, and each differs by
condition. Each model is fitted with the factor `condition`, which varies within speakers, and with
`speaker.sex`, which varies between them. Neither has an effect. All of it takes about an hour of CPU.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from coverage import EACH, FALSE_POSITIVES, load
from simulated_designs import DESIGNS
from simulated_studies import simulate

SEED = 2027
FACTORS = ["speaker.sex", "condition"]
BATCH = 100  # studies, which share one draw of the design


def measure(design: str, studies: int, seed: int = SEED) -> Iterator[tuple[str, str, int, int]]:
    """Each model and factor, and how many studies gave an answer and a significant one."""
    tables = simulate(design, studies, np.random.default_rng([seed, *design.encode()]))
    tables.scores.clear()
    with TemporaryDirectory() as folder:
        db = load(tables, Path(folder))
        for factor in FACTORS:
            for name, model in {"linear": db.linear_model, "logistic": db.logistic_model}.items():
                p = model("s", outcome="accuracy", factors=factor, **EACH).tests()["p"]
                yield name, factor, p.count(), (p < 0.05).sum()


def main(studies: str = "1000", *designs: str) -> None:
    print("| Design | Model | Term | Answers | Significant | |\n|---|---|---|---|---|---|")
    for design in designs or DESIGNS:
        rows = [row for batch in range(int(studies) // BATCH) for row in measure(design, BATCH, SEED + batch)]
        found = pl.DataFrame(rows, ["model", "term", "answers", "significant"], orient="row")
        for model, term, answers, significant in (
            found.group_by("model", "term", maintain_order=True).sum().rows()
        ):
            share = significant / answers
            verdict = "" if share <= FALSE_POSITIVES[1] else "MISSED"
            print(f"| {design} | {model} | {term} | {answers} | {share:.1%} | {verdict} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
