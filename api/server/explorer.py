"""What `/graphql` shows in a browser: a page that needs no network, and GraphiQL where that can load."""

import re
from functools import cache
from pathlib import Path

from jinja2 import Template
from starlette.responses import HTMLResponse
from strawberry.http.ides import get_graphql_ide_html

# GraphiQL's scripts are pinned by hash, and this keeps them from sending anything elsewhere.
_POLICY = (
    "default-src 'none'; connect-src 'self'; img-src data:; font-src data:; form-action 'none'; "
    "script-src 'unsafe-inline' https://unpkg.com; style-src 'unsafe-inline' https://unpkg.com"
)
_LOADING = """<p>Loading GraphiQL from unpkg.com. With no network,
<a href="?" onclick="this.href = location.search.replace('ide=graphiql', '')">use the plain page</a>.</p>"""


def page(ide: str | None) -> HTMLResponse:
    """`ide` is that parameter of the address, which our page sets to `graphiql` to hand over."""
    html = _graphiql().replace("Loading...", _LOADING) if ide == "graphiql" else _own()
    return HTMLResponse(html, headers={"content-security-policy": _POLICY})


def _graphiql() -> str:
    return get_graphql_ide_html("graphiql")


@cache
def _own() -> str:
    template, script = (Path(__file__).with_suffix(end).read_text("utf-8") for end in (".html", ".js"))
    pinned = re.search(
        r'src="(?P<src>[^"]*/graphiql\.min\.js)"\s+integrity="(?P<integrity>[^"]*)"', _graphiql()
    )
    return Template(template, autoescape=True).render(script=script, graphiql=pinned and pinned.groupdict())
