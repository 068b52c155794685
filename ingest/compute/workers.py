"""Run a task over chunks of spans: on this machine's cores, or on a Dask cluster."""

import logging
import os
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, Protocol, TypeVar

from ...store.errors import UserError
from ..audio.sound import BadAudio
from ..audio.span import Span
from ..cores import pool, usable_cores

log = logging.getLogger(__name__)

T = TypeVar("T")
Key = TypeVar("Key")

RESUME = "What was finished is stored: run the command again to go on."


class Task(Protocol[T]):
    """Work on audio. It is pickled for other processes, and gives a result or a BadAudio for each span."""

    @property
    def chunk_seconds(self) -> float:
        """How much audio makes a worthwhile chunk."""
        ...

    @property
    def threaded(self) -> bool:
        """Whether the work releases Python's lock, so that threads can share one loaded model."""
        ...

    def __call__(self, spans: Sequence[Span]) -> list[T | BadAudio]: ...


@dataclass(frozen=True)
class Workers:
    """Where to work: on `jobs` cores here (by default all), or on the Dask scheduler at `cluster`."""

    jobs: int | None = None
    cluster: str | None = None

    @property
    def cores(self) -> int:
        return self.jobs or usable_cores()

    def map(
        self, task: Task[T], chunks: Iterable[tuple[Key, list[Span]]]
    ) -> Generator[tuple[Key, list[T | BadAudio]], None, None]:
        """Yield each chunk's results as it finishes, with few enough under way to bound memory.

        Raises UserError if the cluster cannot be reached or the workers die.
        """
        chosen = _cluster(task, self.cluster) if self.cluster else _local(task, self.cores)
        finished: SimpleQueue[tuple[Key, Any]] = SimpleQueue()
        with chosen as (submit, width):
            under_way = {}  # Dask cancels a future that nothing refers to.
            for key, spans in chunks:
                future = submit(spans)
                under_way[id(future)] = future
                future.add_done_callback(lambda _, item=(key, future): finished.put(item))
                while len(under_way) > 2 * width():
                    key, future = finished.get()
                    yield key, under_way.pop(id(future)).result()
            while under_way:
                key, future = finished.get()
                yield key, under_way.pop(id(future)).result()


# How to submit spans for a future, and how many chunks can run at once.
Pool = tuple[Callable[[list[Span]], Any], Callable[[], int]]


@contextmanager
def _local(task: Task[Any], cores: int) -> Iterator[Pool]:
    died = f"A worker died, perhaps for lack of memory: try fewer --jobs. {RESUME}"
    with pool(cores, threaded=task.threaded, if_one_dies=died) as executor:
        yield (lambda spans: executor.submit(task, spans)), lambda: cores


@contextmanager
def _cluster(task: Task[Any], address: str) -> Iterator[Pool]:
    try:
        import distributed
    except ImportError:
        raise UserError("--cluster needs Dask. Install earwitness with its `cluster` extra.") from None
    try:
        if os.path.isfile(address):  # noqa: PTH113 (Path would rewrite a URL)
            client = distributed.Client(scheduler_file=address, set_as_default=False)
        elif re.search(r":\d+/?$", address):
            client = distributed.Client(address, set_as_default=False)
        else:
            raise ValueError("there is no such file, and as an address it lacks a port")
    except (OSError, ValueError) as error:
        raise UserError(
            f"Cannot reach a Dask scheduler at {address}: {error}. Give the address that `dask scheduler` "
            "prints, such as tcp://node1:8786, or its scheduler file."
        ) from None
    with client:
        if not client.nthreads():
            log.warning(f"Waiting for workers to join the scheduler at {address}…")
        # As a task's result, the task travels once, and the scheduler can remake it if its worker dies.
        shared = client.submit(_unchanged, task, pure=False)
        try:
            yield (
                lambda spans: client.submit(_run, shared, spans, pure=False),
                lambda: max(1, sum(client.nthreads().values())),  # pyright: ignore[reportAttributeAccessIssue]
            )
        except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise UserError(f"The cluster at {address} failed: {error} {RESUME}") from None


def _unchanged(task: Task[T]) -> Task[T]:
    return task


def _run(task: Task[T], spans: list[Span]) -> list[T | BadAudio]:
    return task(spans)
