"""Everything that answers: the Python interface, GraphQL on top of it, the server and the report."""

from ..store.errors import UserError
from .connection import Connection, connect

__all__ = ["Connection", "UserError", "connect"]
