"""Simulated listeners. They hear each voice's traits through noise, and never see a machine's score."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

SALIENCE = np.array([1.4, 1.1, 0.8, 0.5, 0.6, 0.6])  # how audible each trait is

Row = dict[str, Any]


class Listener:
    """One simulated participant, with an acuity and a bias of their own."""

    def __init__(self, number: int, traits: Mapping[str, NDArray[np.float64]], seed: int) -> None:
        self.key = f"sim{number:02}"
        self.group = "trained" if number % 2 else "untrained"
        self._traits = traits
        self.random = np.random.default_rng([seed, number])
        self._noise = (0.5 if number % 2 else 0.62) * np.exp(self.random.normal(0, 0.12))
        self.criterion = 3.3 * self._noise + self.random.normal(0.3, 0.2)

    def answering(self, number: int, trial: Row) -> Row:
        """The columns of a standard table that say who answered which trial, and when in their order."""
        return {"listener": self.key, "trial": trial["trial"], "trial_number": number}

    def hear(self, stimuli: list[str], memory_load: float) -> NDArray[np.float64]:
        true = np.array([self._traits[key.split("/")[0]] for key in stimuli]) * SALIENCE
        return true + self.random.normal(0, self._noise * memory_load, true.shape)

    def manner(self, margin: float) -> Row:
        """A clear case gets a surer and quicker answer."""
        return {
            "confidence": int(np.clip(round(1.8 + 1.8 * abs(margin) + self.random.normal(0, 0.7)), 1, 5)),
            "rt_ms": round(2200 * np.exp(self.random.normal(-0.2 * min(abs(margin), 3), 0.25))),
        }
