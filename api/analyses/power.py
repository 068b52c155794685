"""How many listeners and voices a stored design needs, to find a difference between two groups."""

from collections.abc import Iterator, Sequence
from math import isfinite, nan
from typing import TYPE_CHECKING, Annotated, Any

import polars as pl

from ...analysis.undefined import Undefined
from ...store.errors import UserError
from .. import deadline
from ..declared import RowType
from ..questions import Texts, listed
from ..snapshot import Snapshot
from .power_design import MOST_DECISIONS, is_of_listeners, piloted, planned
from .printing import PrintsTables
from .scope import MEASURE_NAMES, MEASURES, Scope, Subset, Task, choose

if TYPE_CHECKING:
    from ...analysis.power_sources import Pilot

LISTENERS, COPIES = (10, 20, 40, 80, 160), (1, 2, 4)
UNLIMITED, MOST_SIZES = 1_000_000, 12
RATES, DEFAULT_RATE = ("accuracy", "same_rate"), 0.75

FORECASTS = RowType(
    "PowerForecast",
    "What a study of one size would find.",
    copies="int!: The stored design so many times over, each time with new voices.",
    speakers="int!: Its known speakers, foils included.",
    items="int!: Its items.",
    decisions_each="int!: What one listener decides, on average: trials, or the pairs in sorts.",
    listeners="int: All listeners, in equal numbers for each list and group. Null for no limit.",
    power="float!: How often the default test of `compare_groups` would give p < 0.05.",
    power_low="float: The lower end of an 80% interval for the power, from what the pilot leaves open.",
    power_high="float: The upper end.",
    interval_width="float!: The mean width of the difference's 95% interval, from end to end.",
    false_positives="float!: How often the test would give p < 0.05 if the groups did not differ.",
)
ASSUMPTIONS = RowType(
    "PowerAssumption",
    "A value on which the forecasts rest.",
    name="text!: `baseline`, `difference`, `sd`, or a source of variance, whose value is its share.",
    value="float!: The value.",
    origin="text!: `stated`, `pilot`, `default`, or `implied` by the others.",
)


class PowerAnalysis(PrintsTables):
    """Forecasts of a comparison between two groups, and what they assume."""

    _printed = ("forecasts", "assumptions")

    def __init__(
        self,
        scope: Scope,
        by: str,
        measure: str,
        pilot: str | None,
        stated: dict[str, float],
        sizes: tuple[Sequence[int], Sequence[int]],
    ) -> None:
        self.scope, self.by, self.measure = scope, by, choose("measure", measure, MEASURES)
        self.task, self.groups, self._rows = planned(scope, by, measure)
        self._listeners, self._copies = sizes[0] or LISTENERS, sizes[1] or self._copies_that_fit()
        if sum(self._copies) * self._rows.height > MOST_DECISIONS:
            raise UserError(f"All the copies may have {MOST_DECISIONS:,} decisions together. Ask for fewer.")
        self.pilot_rows: pl.DataFrame | None = None
        self._pilot: Pilot | None = None
        from_pilot = {} if pilot is None else self._learn(pilot)
        self._assume(stated, from_pilot)
        self._key = ("power", by, measure, pilot, stated, sizes)

    def _copies_that_fit(self) -> Sequence[int]:
        return COPIES if sum(COPIES) * self._rows.height <= MOST_DECISIONS else COPIES[:1]

    def _learn(self, study: str) -> dict[str, float]:
        """Fit the pilot, and return the values that it supplies."""
        from ...analysis.power_sources import SOURCES, fit_pilot

        scope = Scope(self.scope.snapshot, study, self.task, self.scope.subset, None)
        groups, rows = piloted(scope, self.by, self.measure, self.groups)
        try:
            pilot = scope.cached(("pilot", self.by, self.measure, groups), lambda: fit_pilot(rows))
        except Undefined as reason:
            raise UserError(f"{reason} Use another pilot, or state the effects without one.") from None
        self._pilot, self.pilot_rows = pilot, rows
        if groups and is_of_listeners(self.by):
            self.groups = groups
        found = {"baseline": pilot.means[0], "sd": (pilot.sds**2).mean() ** 0.5}
        if groups == self.groups:
            found["difference"] = pilot.means[1] - pilot.means[0]
        return found | dict(zip(SOURCES, pilot.shares, strict=True))

    def _assume(self, stated: dict[str, float], from_pilot: dict[str, float]) -> None:
        """What is stated comes before the pilot, and that before the defaults."""
        import numpy as np

        from ...analysis.power_sources import DEFAULT_SHARES, SOURCES

        is_rate = self.measure in RATES
        defaults = {"baseline": DEFAULT_RATE, "sd": 1.0, **DEFAULT_SHARES}
        layers = {"default": defaults, "pilot": from_pilot, "stated": stated}
        known = {name: (value, origin) for origin, layer in layers.items() for name, value in layer.items()}
        if "difference" not in known:
            lacks = "The pilot does not have both groups. " if from_pilot else ""
            raise UserError(f"{lacks}State the difference to be found, such as 0.1, or name a pilot with it.")
        rest = round(1 - sum(known[name][0] for name in SOURCES[:-1]), 9)
        if rest < 0:
            raise UserError(
                f"The shares add up to {1 - rest:.3g} with those not stated, and must stay within 1. "
                f"State lower ones for some of {', '.join(SOURCES[:-1])}."
            )
        known["residual"] = rest, "implied"
        self._shares = np.array([known[name][0] for name in SOURCES])
        self._difference, self._estimated = known["difference"][0], known["difference"][1] == "pilot"
        self._sds = np.full(2, known["sd"][0])
        if is_rate:
            if "sd" in stated:
                raise UserError(f"The SD of {self.measure} follows from its rate. State a baseline instead.")
            rates = known["baseline"][0] + np.array([0, self._difference])
            if not ((rates > 0) & (rates < 1)).all():
                raise UserError(
                    f"The groups' rates would be {rates[0]:.3g} and {rates[1]:.3g}, and must lie between 0 "
                    "and 1. Give the baseline and the difference as fractions, such as 0.7 and 0.1."
                )
            self._sds = np.sqrt(rates * (1 - rates))
        elif "baseline" in stated:
            raise UserError(f"The baseline of {self.measure} does not affect the power. State an SD instead.")
        self._assumed = [
            (name, *known[name]) for name in ("baseline" if is_rate else "sd", "difference", *SOURCES)
        ]

    def assumptions(self) -> Annotated[pl.DataFrame, ASSUMPTIONS]:
        """Each assumed value, and where it came from."""
        schema = {"name": pl.String, "value": pl.Float64, "origin": pl.String}
        return pl.DataFrame(self._assumed, schema, orient="row")

    def forecasts(self) -> Annotated[pl.DataFrame, FORECASTS]:
        """Power and interval width for each number of voices and listeners, and for unlimited listeners."""
        return self.scope.cached(self._key, lambda: pl.DataFrame(self._forecasts()).fill_nan(None))

    def _forecasts(self) -> Iterator[dict[str, Any]]:
        from ...analysis.power import Plan, copied

        for copies in self._copies:
            rows = copied(self._rows, copies)
            plan = Plan(rows, self._shares, self._sds)
            size = {
                "copies": copies,
                "speakers": rows["speakers"].explode().drop_nulls().n_unique(),
                "items": rows["item"].n_unique(),
                "decisions_each": round(rows.n_unique(["listener", "decision"]) / plan.lists),
            }
            for each in [*sorted({max(-(-count // plan.lists), 2) for count in self._listeners}), None]:
                deadline.check()
                found, low, high = plan.forecast(each or UNLIMITED), nan, nan
                if self._pilot:
                    low, high = found.power_range(self._difference, self._pilot, estimated=self._estimated)
                yield size | {
                    "listeners": each and each * plan.lists,
                    "power": found.power(self._difference),
                    "power_low": low,
                    "power_high": high,
                    "interval_width": found.interval_width,
                    "false_positives": found.power(0),
                }


def voices(rows: pl.DataFrame) -> str:
    """The size of the design in these forecasts, in words."""
    speakers, items = rows["speakers", "items"].row(0)
    return f"{speakers:,} speakers" if speakers else f"{items:,} items"


def _shares(texts: Texts) -> dict[str, float]:
    from ...analysis.power_sources import SOURCES

    shares = {}
    for name, _, number in (text.partition("=") for text in listed(texts)):
        name = choose("source of variance", name.strip(), SOURCES[:-1])
        if name in shares:
            raise UserError(f"The share of {name} is given twice. Give it once.")
        try:
            shares[name] = float(number)
        except ValueError:
            shares[name] = nan
        if not 0 <= shares[name] < 1:
            raise UserError(f"The share of {name} must be a fraction below 1. Write it like {name}=0.05.")
    return shares


def _counts(what: str, asked: int | Sequence[int] | None) -> list[int]:
    counts = sorted({asked} if isinstance(asked, int) else set(asked or ()))
    if len(counts) > MOST_SIZES or not all(1 <= count <= UNLIMITED for count in counts):
        raise UserError(f"Give at most {MOST_SIZES} numbers of {what}, each from 1 to {UNLIMITED:,}.")
    return counts


def power(
    snapshot: Snapshot,
    study: Annotated[str, "The study whose trials are the design. It needs no responses."],
    *,
    by: Annotated[
        str, "What the two groups are, such as `condition`, `speaker.sex` or `listener.group`."
    ] = "condition",
    measure: Annotated[str, f"One of {MEASURE_NAMES}."] = "accuracy",
    pilot: Annotated[str | None, "A study whose responses supply what is not stated."] = None,
    difference: Annotated[float | None, "The second group's mean less the first's."] = None,
    baseline: Annotated[float | None, f"The first group's rate. Default: {DEFAULT_RATE}."] = None,
    sd: Annotated[float | None, "The SD of single responses, if they are no rate. Default: 1."] = None,
    shares: Annotated[Texts, "Sources' shares of the variance, as in `speaker=0.1`."] = None,
    listeners: Annotated[list[int] | None, "The numbers of listeners to try."] = None,
    copies: Annotated[list[int] | None, "The multiples of the design's voices to try."] = None,
    task: Task = None,
    subset: Subset = None,
) -> PowerAnalysis:
    """How many listeners and voices a design needs, for `compare_groups` to find a difference.

    The forecast is for two groups at the 5% level, with nobody excluded and every trial answered. All lists
    and copies together may have 100,000 decisions, and a larger pilot is thinned to about that many.

    The sources of variance are `speaker`, `item`, `trial`, `listener`, `listener_item` and the `residual`.
    All but `trial` and `residual` also have a `_slope`: how much the difference between the groups varies
    with them. Half of `speaker` is the first speaker's, such as a lineup's probe.
    """
    given = {"difference": difference, "baseline": baseline, "sd": sd}
    stated = {name: value for name, value in given.items() if value is not None}
    if not all(map(isfinite, stated.values())) or stated.get("sd", 1) <= 0:
        raise UserError("The difference, baseline and SD must be finite numbers, and the SD above 0.")
    sizes = _counts("listeners", listeners), _counts("copies", copies)
    scope = Scope(snapshot, study, task, subset, None)
    return PowerAnalysis(scope, by, measure, pilot, stated | _shares(shares), sizes)
