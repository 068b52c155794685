"""How much lineups of different targets rest on the same foils.

`docs/concepts/methods.md` has the formulas.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_NONE = 1e-9


def whole_df(df: Floats) -> Floats:
    """Rounded, as the views have Student's t for whole numbers only."""
    return np.maximum(np.floor(df + 0.500001), 1)


class SharedFoils:
    """Each matrix has a row and a column for each statistic."""

    def __init__(self, by_one: Floats, by_two: Floats, voices: Floats) -> None:
        """From the shares of all pairs of rows tied by one voice and by two, and the mean of `voices`."""
        # Lineups that share s voices are tied s times by one voice, and s(s − 1)/2 times by two.
        self.together = 1 + 2 * by_two / by_one.clip(_NONE)
        """How many voices two lineups share, on average over the ties."""
        foils = np.maximum(voices - 1, 1)
        self._overlap = by_one / np.sqrt(np.outer(foils, foils))
        self._sharing = by_one / self.together

    def hidden(self, beyond_noise: Floats, by_target: Floats) -> Floats:
        """What foils add to a covariance unseen, given the targets' part of it and the share that they tie.

        What they add to all lineups alike leaves no trace in the influences. For that share, a set of foils
        is taken to vary as much as a target does.
        """
        of_targets = beyond_noise / by_target.clip(_NONE)
        sds = np.sqrt(of_targets.diagonal().clip(0))
        most = np.outer(sds, sds)
        hidden = self._sharing / (1 - by_target).clip(1e-3)
        return hidden * (self._overlap + by_target) * of_targets.clip(-most, most)

    def inverse_df(self, part: Floats, of_rest: Floats) -> Floats:
        """As in `Uncertainty`, where foils give this `part` of each variance. `of_rest` is the rest's 1/df.

        The foils' part has a degree of freedom for each set, and one for what the targets say of them.
        """
        own = self._overlap.diagonal().clip(_NONE)
        df = whole_df(1 / (part / whole_df(1 / own + 1) + (1 - part) * of_rest).clip(_NONE))
        root = (own > _NONE) / np.sqrt(own * df)
        return self._overlap * np.outer(root, root)
