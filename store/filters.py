"""The filters that commands and the API share, such as `split=train` and `snr>18`."""

import math
import re
from dataclasses import dataclass

from .errors import UserError

# A number typed with a decimal comma. Three digits after it could be thousands, so that is no number.
DECIMAL_COMMA = r"^([+-]?\d+),(\d{1,2}|\d{4,})$"

_CONDITION = re.compile(r"\s*([^<>=!]+?)\s*(<=|>=|!=|==?|<|>)\s*(\S.*?)\s*", re.DOTALL)


@dataclass(frozen=True)
class Condition:
    """A test of one field. `=` and `!=` take several values; the others take one number."""

    field: str
    operator: str
    values: tuple[str, ...]

    @property
    def is_numeric(self) -> bool:
        return self.operator not in ("=", "!=")

    @property
    def number(self) -> float:
        return float(self.values[0])


def parse(text: str) -> Condition:
    """Read `field=a|b`, `field!=a` or `field>3`. Raises UserError for anything else."""
    match = _CONDITION.fullmatch(text)
    if not match:
        raise UserError(f"Cannot read the filter {text!r}. Write it like split=train, sex=f|m or 'snr>18'.")
    field, operator, value = match.groups()
    if operator in ("=", "==", "!="):
        return Condition(field, operator.replace("==", "="), tuple(part.strip() for part in value.split("|")))
    try:
        if math.isfinite(float(value)):
            return Condition(field, operator, (value,))
    except ValueError:
        pass
    raise UserError(f"The filter {text!r} needs a number after {operator}, such as 18 or 0.5.")
