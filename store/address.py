"""The address of a PostgreSQL store, which is kept in its folder and never with a password."""

from pathlib import Path

import sqlalchemy as sa
from sqlalchemy import exc

from .errors import UserError
from .layout import ADDRESS, replace_durably

FORM = "postgresql://USER@HOST:PORT/DATABASE"
PASSWORD_HINT = "Give the password in PGPASSWORD or ~/.pgpass."

_SECRET_PARAMETERS = ("password", "secret", "scram_")  # parts of the names in libpq's list


def parse_address(text: str) -> sa.URL:
    """Raises UserError unless this is a PostgreSQL URL. The message never quotes it."""
    try:
        url = sa.make_url(text.strip())
    except (exc.ArgumentError, ValueError):
        url = None
    # With a bare @ in a password, its second half would be read as the host, and then shown.
    if not url or "@" in f"{url.host}{url.database}" or not url.database:
        raise UserError(f"The database's address must have the form {FORM}. {PASSWORD_HINT}")
    if url.get_backend_name().lower() not in ("postgresql", "postgres"):
        raise UserError(f"Only PostgreSQL needs an address, such as {FORM}. SQLite is used without one.")
    return url.set(drivername="postgresql")


def without_secrets(url: sa.URL) -> sa.URL:
    """The URL as it may be shown or saved."""
    query = {
        name: value
        for name, value in url.query.items()
        if not any(part in name.lower() for part in _SECRET_PARAMETERS)
    }
    return sa.URL.create(url.drivername, url.username, None, url.host, url.port, url.database, query)


def read_address(folder: Path) -> sa.URL:
    """Raises UserError if the file holds no address."""
    try:
        return parse_address((folder / ADDRESS).read_text(encoding="utf-8"))
    except UserError as error:
        raise UserError(f"{folder / ADDRESS}: {error}") from None


def write_address(folder: Path, url: sa.URL) -> None:
    draft = folder / f"{ADDRESS}.partial"
    draft.write_text(f"{without_secrets(url)}\n", encoding="utf-8")
    replace_durably(draft, folder / ADDRESS)
