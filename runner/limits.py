"""How often a listener, or an address, may ask."""

import time
from collections import OrderedDict

from .steps import Refused

MOST_REMEMBERED = 50_000


class Allowance:
    """Each asker may ask `burst` times at once, and then `per_second`."""

    def __init__(self, burst: int, per_second: float) -> None:
        self._burst, self._per_second = burst, per_second
        self._left = OrderedDict[str, tuple[float, float]]()

    def spend(self, asker: str) -> None:
        """Raises Refused if nothing is left."""
        now = time.monotonic()
        left, then = self._left.pop(asker, (self._burst, now))
        left = min(self._burst, left + (now - then) * self._per_second)
        self._left[asker] = (left - 1 if left >= 1 else left, now)
        if len(self._left) > MOST_REMEMBERED:
            self._left.popitem(last=False)
        if left < 1:
            raise Refused("busy", 429)
