"""d′ under the two models of the same/different task (Macmillan and Creelman 2005, chapter 9).

Both take the yes/no d′ and criterion, and give NaN unless hits outnumber false alarms.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import special
from scipy.optimize import elementwise

Floats = NDArray[np.float64]


def independent_observation(d_prime: Floats) -> Floats:
    """The listener classifies each voice, and compares the two verdicts."""
    margin = np.where(d_prime > 0, 2 * special.ndtr(d_prime / 2) - 1, np.nan)
    return 2 * special.ndtri((1 + np.sqrt(margin)) / 2)


def differencing(d_prime: Floats, criterion: Floats) -> Floats:
    """The listener says "same" when the two voices differ by less than a bound."""
    half = np.where(d_prime > 0, d_prime / 2, np.nan)
    bound = -special.ndtri(special.ndtr(criterion - half) / 2)

    def excess(distance: Floats, bound: Floats, false_alarms: Floats) -> Floats:
        shift = distance / np.sqrt(2)
        return special.ndtr(bound - shift) - special.ndtr(-bound - shift) - false_alarms

    return elementwise.find_root(excess, (0.0, 60.0), args=(bound, special.ndtr(-half - criterion))).x
