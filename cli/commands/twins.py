"""`twins`: the search for speakers who sound extremely alike."""

from typing import Annotated

import typer

from ...store.errors import UserError
from ..app import COMPUTE, DryRunOption, StoreOption, WhereOption, app
from ..writing import open_store, report, writing

PAIRS_SHOWN = 20
DOUBT = ", may be one person"


@app.command(rich_help_panel=COMPUTE)
def twins(
    context: typer.Context,
    corpus: Annotated[str, typer.Option(metavar="C", help="The corpus to search.")],
    model: Annotated[str, typer.Option(metavar="M", help="The model whose vectors are used.")] = "ecapa",
    epsilon: Annotated[
        list[float] | None,
        typer.Option(metavar="E", help="A radius in cosine distance; repeat it. Default: from the data."),
    ] = None,
    backend: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="List the pairs that people would confuse, by `train listeners`."),
    ] = None,
    where: WhereOption = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Drop the pairs that earlier searches of this corpus found.")
    ] = False,
    dry_run: DryRunOption = False,
    store: StoreOption = None,
) -> None:
    """Find voice twins: pairs of speakers whose utterances cluster together, and with nobody else's.

    Searching again adds pairs, and lowers their epsilon. Time grows with the square of the vectors.

    Example: earwitness twins --corpus voices --model ecapa --where 'snr>18'
    """
    if backend:
        if epsilon or replace:
            raise UserError("With --backend there is no radius, and nothing is stored to --replace.")
        _list_confusable(context, corpus, backend, where or [])
        return
    from ...ingest.compute.twins import search_twins

    with writing(context, create=False) as (opened, batch):
        done = search_twins(opened, batch, corpus, model, epsilon or (), where or ())
    print(f"epsilon: {', '.join(f'{value:g}' for value in done.epsilons)}")
    for pair in done.pairs.head(PAIRS_SHOWN).iter_rows(named=True):
        print(
            f"  {pair['speaker_a']} and {pair['speaker_b']}: epsilon {pair['epsilon']:g}, "
            f"distance {pair['distance']:.3f}{DOUBT * pair['suspect']}"
        )
    if done.pairs.height > PAIRS_SHOWN:
        print(f"  and {done.pairs.height - PAIRS_SHOWN:,} more, in the view voice_twins")
    if done.pairs.is_empty():
        print(
            "  No twins at these radii." + (" Without --epsilon, they come from the data." if epsilon else "")
        )
    report(batch, "twin pairs", done.added, done.unchanged, done.updated)


def _list_confusable(context: typer.Context, corpus: str, backend: str, where: list[str]) -> None:
    from ...ingest.designs.confusable import list_confusable

    pairs = list_confusable(open_store(context), corpus, backend, where)
    for pair, suspect in pairs[:PAIRS_SHOWN]:
        print(f"  {pair.first.key} and {pair.second.key}: distance {pair.epsilon:.3f}{DOUBT * suspect}")
    print(
        f"{len(pairs):,} pairs are each other's nearest. `design twins --backend` takes the closest of them."
    )
