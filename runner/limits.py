"""How often a listener, or an address, may ask."""

import time
from collections import OrderedDict
from ipaddress import IPv6Address

from .steps import Refused

# How many at once, and then how many a second. A whole class may share one address.
BY_ADDRESS = (5000, 1000)
BY_LISTENER = (1000, 50)
NEWCOMERS = (300, 0.5)  # from one address
MOST_REMEMBERED = 50_000


def network(host: str) -> str:
    """What counts as one address. With IPv6, a subscriber has all that share the first 64 bits."""
    try:
        address = IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or int(address) >> 64)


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
