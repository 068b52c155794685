"""`status`: what a store holds."""

import typer

from ..app import START, StoreOption, app
from ..writing import open_store


@app.command(rich_help_panel=START)
def status(context: typer.Context, store: StoreOption = None) -> None:
    """Show what the store holds, what failed, and the latest batches.

    Example: earwitness status --store pilot-store
    """
    from ...api import connect
    from ...api.contents import contents
    from ..tables import show

    opened = open_store(context)
    snapshot = connect(opened.folder).snapshot()
    generation, published = snapshot.frame("SELECT generation, published_at FROM snapshot").row(0)
    print(f"Store: {opened.folder} ({'SQLite' if opened.database.is_sqlite else opened.database.url})")
    print(f"Snapshot: {opened.snapshot}, generation {generation}, published {published} UTC")
    for title, frame in contents(opened, snapshot).items():
        if frame.height:
            print(f"\n{title}")
            show(frame, digits=2)
