"""`serve`."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..app import ASK, StoreOption, app
from ..writing import chosen_folder


@app.command(rich_help_panel=ASK)
def serve(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port. 0 takes any free one.")] = 8000,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback needs a token.")
    ] = "127.0.0.1",
    token_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A file with the token to ask for. Default: EARWITNESS_TOKEN."),
    ] = None,
    time_limit: Annotated[
        float, typer.Option(min=0.1, metavar="SECONDS", help="How long a query may take.")
    ] = 30,
    store: StoreOption = None,
) -> None:
    """Serve the report at /, GraphQL with GraphiQL at /graphql, and listeners' /progress, until Ctrl-C.

    Example: earwitness serve --port 8000
    """
    from ...api import connect
    from ...api.server import binding
    from ...api.server.app import create_app
    from ...ingest.audio import decoding
    from ...runner import progress_page

    if token_file:
        token = token_file.read_text(encoding="utf-8-sig", errors="replace").strip()
    else:
        token = os.environ.get("EARWITNESS_TOKEN", "").strip() or None
    with binding.listen(host, port, token) as listener:
        folder = chosen_folder(context).absolute()
        pages = {"/progress": partial(progress_page.draw, folder)}
        application = create_app(connect(folder), decoding, time_limit, token, pages)
        address = binding.url(listener)
        print(f"Report:  {address}/\nGraphQL: {address}/graphql", flush=True)
        if token:
            print(
                "Every request needs the token. In a browser it is the password, with any user name.",
                flush=True,
            )
        with suppress(KeyboardInterrupt):
            binding.server(application).run([listener])
