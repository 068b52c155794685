"""`status`: what a store holds."""

import typer

from ...store.layout import SNAPSHOT
from ..app import START, StoreOption, app
from ..writing import chosen_folder, open_store


@app.command(rich_help_panel=START)
def status(context: typer.Context, store: StoreOption = None) -> None:
    """Show what the store holds, what failed, and the latest batches.

    Example: earwitness status --store pilot-store
    """
    from ...api import connect
    from ...api.contents import contents
    from ...store.glance import is_plainly_current
    from ..tables import show_rows

    folder = chosen_folder(context)
    database = None if is_plainly_current(folder) else open_store(context).database
    snapshot = connect(folder).current_snapshot()
    with snapshot.cursor() as cursor:
        [(generation, published)] = cursor.sql("SELECT generation, published_at FROM snapshot").fetchall()
    print(f"Store: {folder} ({database.url if database and not database.is_sqlite else 'SQLite'})")
    print(f"Snapshot: {folder / SNAPSHOT}, generation {generation}, published {published} UTC")
    for title, (names, rows) in contents(snapshot).items():
        if rows:
            print(f"\n{title}")
            show_rows(names, rows, digits=2)
