"""`power`: how many listeners, and how many voices?"""

import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...store.errors import UserError
from ..app import COMPUTE, StoreOption, app
from ..writing import chosen_folder

if TYPE_CHECKING:
    import polars as pl

    from ...api.analyses.power import PowerAnalysis

WANTED, MOST_FALSE_POSITIVES = 0.8, 0.1
FORMATS = (".png", ".svg", ".pdf")


@app.command(rich_help_panel=COMPUTE)
def power(
    context: typer.Context,
    study: Annotated[str, typer.Option(metavar="S", help="The study whose trials are the design.")],
    task: Annotated[str | None, typer.Option(help="Its task, if it has several.")] = None,
    by: Annotated[
        str,
        typer.Option(metavar="FIELD", help="What the two groups are, such as speaker.sex or listener.group."),
    ] = "condition",
    subset: Annotated[
        list[str] | None,
        typer.Option(metavar="FILTER", help="Use only what passes, as in 'condition=SS|VT'."),
    ] = None,
    measure: Annotated[str, typer.Option(help="What is compared, such as same_rate or rating.")] = "accuracy",
    pilot: Annotated[
        str | None, typer.Option(metavar="S", help="A study whose responses supply what is not stated.")
    ] = None,
    difference: Annotated[
        float | None, typer.Option(help="The second group's mean less the first's.")
    ] = None,
    baseline: Annotated[float | None, typer.Option(help="The first group's rate. Default: 0.75.")] = None,
    sd: Annotated[
        float | None, typer.Option(help="The SD of single responses, if they are no rate. Default: 1.")
    ] = None,
    share: Annotated[
        list[str] | None,
        typer.Option(metavar="SOURCE=X", help="A share of the variance, as in speaker=0.1; repeat it."),
    ] = None,
    listeners: Annotated[
        list[int] | None, typer.Option(metavar="N", help="A number to try; repeat it. Default: 10 to 160.")
    ] = None,
    copies: Annotated[
        list[int] | None,
        typer.Option(metavar="K", help="Try K times the design's voices; repeat it. Default: 1, 2 and 4."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Draw it, as .png, .svg or .pdf.")
    ] = None,
    store: StoreOption = None,
) -> None:
    """Say how many listeners and voices a design needs, to find a difference between two groups.

    Example: earwitness power --study main --pilot pilot --difference 0.1 --plot power.png
    """
    import polars as pl

    from ...api import connect
    from ..tables import show

    if plot and plot.suffix.lower() not in FORMATS:
        raise UserError(f"--plot must end in one of {', '.join(FORMATS)}, which {plot} does not.")
    found: PowerAnalysis = connect(chosen_folder(context)).power(
        study,
        by=by,
        measure=measure,
        pilot=pilot,
        difference=difference,
        baseline=baseline,
        sd=sd,
        shares=share,
        listeners=listeners,
        copies=copies,
        task=task and task.replace("-", "_"),
        subset=subset,
    )
    forecasts, assumed = found.forecasts(), found.assumptions()
    size = assumed.filter(name="difference")["value"].item()
    title = f"A difference of {size:+.3g} in {measure}, from {by} {found.groups[0]!r} to {found.groups[1]!r}"
    print(f"{title}, by the default test at the 5% level.\n")
    shown = forecasts if pilot else forecasts.drop("power_low", "power_high")
    show(shown.with_columns(pl.col("listeners").cast(str).fill_null("no limit").str.pad_start(9)), digits=2)
    print("\n" + "\n".join(map(_advice, forecasts.partition_by("copies"))))
    print("\nAssumed (from `speaker` on, as shares of the variance of single responses):\n")
    show(assumed, digits=3)
    print("\n" + textwrap.fill(" ".join(_limits(found, assumed)), 100))
    if plot:
        from ...api.report.power_plot import plot_power

        plot.parent.mkdir(parents=True, exist_ok=True)
        plot_power(forecasts, title, WANTED, plot)
        print(f"\nWrote {plot}")


def _advice(rows: "pl.DataFrame") -> str:
    """For one number of voices, whose last row is for unlimited listeners."""
    from ...api.analyses.power import voices

    tried, most = rows.head(-1), rows["power"][-1]
    if (wrong := max(rows["false_positives"])) > MOST_FALSE_POSITIVES:
        return (
            f"With {voices(rows)}, the test would find a difference that is not there in up to "
            f"{wrong:.0%} of studies, as each group rests on so few voices. More listeners cannot help."
        )
    enough = tried.filter(tried["power"] >= WANTED)["listeners"]
    if len(enough):
        return (
            f"With {voices(rows)}, {enough[0]:,} listeners are the fewest here that reach {WANTED:.0%} power."
        )
    if most >= WANTED:
        return (
            f"With {voices(rows)}, {WANTED:.0%} power takes more than {tried['listeners'][-1]:,} listeners."
        )
    low, high = rows["power_low", "power_high"].row(-1)
    doubt = "" if low is None else f" ({low:.0%} to {high:.0%})"
    return (
        f"With {voices(rows)}, more listeners cannot help enough: power stops at {most:.0%}{doubt}. "
        "Add voices."
    )


def _limits(found: "PowerAnalysis", assumed: "pl.DataFrame") -> Iterator[str]:
    yield "Every listener answers all the trials of one list, in every copy, and each copy has new speakers."
    if found.pilot_rows is None:
        if "default" in assumed["origin"]:
            yield "The power rests on the defaults, which are guesses. Replace them with --pilot or --share."
        return
    listeners, items = (found.pilot_rows[name].n_unique() for name in ("listener", "item"))
    yield (
        f"The pilot has {listeners:,} listeners and {items:,} items. From power_low to power_high is an "
        "80% interval for the power. It tends to be too narrow, so rely on no more than power_low."
    )
    if assumed.filter(name="difference")["origin"].item() == "pilot":
        yield "A pilot fixes a difference poorly: state the smallest that matters, with --difference."
