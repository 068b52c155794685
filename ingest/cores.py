"""Work on this machine's cores, in threads or in processes."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

from ..store.errors import UserError


def usable_cores() -> int:
    # Affinity is how SLURM and containers grant part of a machine.
    return (len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()) or 1


@contextmanager
def pool(cores: int, *, threaded: bool, if_one_dies: str) -> Iterator[Executor]:
    """Work that has not begun is cancelled on exit. Raises UserError, in those words, if a process dies."""
    executor: Executor
    if threaded or cores == 1:
        executor = ThreadPoolExecutor(cores)
    else:
        # A fork inherits the imports. Only on Linux are the system's own libraries safe to fork.
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        executor = ProcessPoolExecutor(cores, context, _prepare_process)
    try:
        with threadpool_limits(1, "blas"):
            yield executor
    except BrokenExecutor:
        raise UserError(if_one_dies) from None
    finally:
        executor.shutdown(cancel_futures=True)


def _prepare_process() -> None:
    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    threadpool_limits(1, "blas")
    threading.Thread(target=leave_with_parent, daemon=True).start()
