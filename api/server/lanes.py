"""Running requests' work in threads, with bounds on how many run, how many wait, and for how long."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from starlette.exceptions import HTTPException

from ..deadline import Deadline

T = TypeVar("T")

MOST_WAITING = 100


class Lane:
    """Work of one kind. When a lane is full, the others still move.

    Overdue work keeps its thread until it has really stopped, so it cannot pile up.
    """

    def __init__(self, what: str, threads: int, seconds: float) -> None:
        self._what = what
        self._threads = asyncio.Semaphore(threads)
        self._seconds = seconds
        self._waiting = 0

    async def run(self, work: Callable[[], T]) -> T:
        """Raises HTTPException: 503 if no thread came free, and 504 if the work took too long."""
        ends = asyncio.get_running_loop().time() + self._seconds
        await self._take_thread(ends)
        deadline, result = Deadline(), Future[T]()
        job = asyncio.wrap_future(result)
        job.add_done_callback(self._free_thread)
        # A daemon, so that Ctrl-C does not wait for an overdue analysis.
        threading.Thread(target=_work, args=(deadline, work, result), daemon=True).start()
        try:
            await asyncio.wait([job], timeout=ends - asyncio.get_running_loop().time())
        finally:
            _stop(deadline, job)
        if not job.done():
            raise HTTPException(
                504,
                f"This took longer than the limit of {self._seconds:g} s. Ask for less, or use "
                "`earwitness query` or `earwitness report`, which have no time limit.",
            )
        return job.result()

    async def _take_thread(self, ends: float) -> None:
        busy = HTTPException(
            503, f"The server is busy with other {self._what}. Try again shortly.", {"retry-after": "5"}
        )
        if self._waiting >= MOST_WAITING:
            raise busy
        self._waiting += 1
        try:
            async with asyncio.timeout_at(ends):
                await self._threads.acquire()
        except TimeoutError:
            raise busy from None
        finally:
            self._waiting -= 1

    def _free_thread(self, job: asyncio.Future[Any]) -> None:
        job.exception()  # or asyncio would log the Overdue that nobody awaited
        self._threads.release()


def _work(deadline: Deadline, work: Callable[[], T], result: Future[T]) -> None:
    try:
        result.set_result(deadline.run(work))
    except Exception as error:
        result.set_exception(error)
    except BaseException as panic:  # as Polars raises; the thread must be given back all the same
        result.set_exception(RuntimeError(panic))


def _stop(deadline: Deadline, job: asyncio.Future[Any]) -> None:
    if not job.done():
        deadline.expire()
        job.get_loop().call_later(0.1, _stop, deadline, job)
