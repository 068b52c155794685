"""Simulated studies with the design of Gerlach et al. 2023, in which pairs and listeners differ."""

import numpy as np
import polars as pl
from scipy import special

LISTENERS, PAIRS, CONDITIONS = 50, 15, ("DS", "SS", "VT")
# On the probit scale: listener, listener by condition, pair, pair by condition, trial.
SD = {"listener": 0.2, "bias": 0.25, "item": 0.3, "item_condition": 0.55, "trial": 0.4}
SPREAD = (1 + sum(sd**2 for sd in SD.values())) ** 0.5


def study(seed, accuracy=(0.75, 0.75, 0.75)):
    """One row a response. `accuracy` is each condition's, over all listeners and pairs there could be."""
    random = np.random.default_rng(seed)
    listener, item, condition, repeat = np.indices((LISTENERS, PAIRS, 3, 2)).reshape(4, -1)
    trial = (item * 3 + condition) * 2 + repeat
    units = {
        "listener": listener,
        "bias": listener * 3 + condition,
        "item": item,
        "item_condition": item * 3 + condition,
        "trial": trial,
    }
    evidence = SPREAD * special.ndtri(accuracy)[condition] + random.normal(size=len(trial))
    for name, unit in units.items():
        evidence += random.normal(0, SD[name], unit.max() + 1)[unit]
    return pl.DataFrame(
        {
            "listener": listener,
            "item": item,
            "trial": trial,
            "condition": np.array(CONDITIONS)[condition],
            "truth": condition == 1,
            "correct": evidence > 0,
            "evidence": evidence,
        }
    )
