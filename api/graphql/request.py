"""What the resolvers of one request share."""

from dataclasses import dataclass

from ...store.errors import UserError
from ..snapshot import Snapshot

MOST_ROWS = 100_000


class TooManyRows(UserError):
    """Ends the whole request, where another error would end one field."""


@dataclass
class Request:
    """`info.context`: one generation for the whole request, and how many more rows it may return."""

    snapshot: Snapshot
    rows_left: int = MOST_ROWS

    def spend(self, rows: int) -> None:
        """Raises UserError once the request has asked for too many rows."""
        self.rows_left -= rows
        if self.rows_left < 0:
            raise TooManyRows(
                f"This query returns more than {MOST_ROWS:,} rows in all. "
                "Ask for smaller pages, or use the views."
            )
