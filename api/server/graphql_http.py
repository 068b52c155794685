"""GraphQL over HTTP: reading a request's query."""

import json
from dataclasses import dataclass
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request

LARGEST_BODY = 256 * 1024

_SHAPE = 'Send one JSON object, such as {"query": "{ studies { totalCount } }", "variables": {}}.'


@dataclass(frozen=True)
class Asked:
    query: str
    variables: dict[str, Any] | None
    operation: str | None


async def read(request: Request) -> Asked:
    """The query in a POST's body or a GET's address. Raises HTTPException if it is too large or malformed."""
    try:
        if request.method == "POST":
            given = json.loads(await _body(request))
        else:
            given = {
                **request.query_params,
                "variables": json.loads(request.query_params.get("variables") or "{}"),
            }
        # JSON can escape a lone surrogate, which is no valid text. Encoding it raises ValueError.
        json.dumps(given, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        raise HTTPException(400, f"This is not valid JSON, or is nested too deeply. {_SHAPE}") from None
    if isinstance(given, dict):
        query, variables, operation = given.get("query"), given.get("variables"), given.get("operationName")
        if (
            isinstance(query, str)
            and isinstance(variables, dict | None)
            and isinstance(operation, str | None)
        ):
            return Asked(query, variables, operation or None)
    raise HTTPException(400, _SHAPE)


async def _body(request: Request) -> bytearray:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_BODY:
            raise HTTPException(413, f"A request's body can be at most {LARGEST_BODY // 1024} KiB.")
    return body
