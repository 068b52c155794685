"""Holding linear algebra to one thread, for work that is many small steps.

NumPy and SciPy each bring an OpenBLAS, whose idle threads spin. Where calls alternate between the two, each
waits for the other's cores, and a small model takes ten times as long.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)  # Finding them takes milliseconds.
_lock, _limit = threading.Lock(), ExitStack()
_holders: set[object] = set()


@contextmanager
def one_thread() -> Iterator[None]:
    """The limit is the whole process's, so it ends when the last of those who asked for it has finished."""
    holder = object()
    try:
        with _lock:
            if not _holders:
                _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
            _holders.add(holder)
        yield
    finally:
        with _lock:
            _holders.discard(holder)
            if not _holders:
                _limit.close()
