"""Ordered, bounded parallel map for work that releases the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from polysweep.errors import InputError

T = TypeVar("T")
R = TypeVar("R")
_WORKER = "polysweep-worker"


def thread_count() -> int:
    """POLYSWEEP_THREADS, or else every core that this process may use."""
    if setting := os.environ.get("POLYSWEEP_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise InputError(f"POLYSWEEP_THREADS is {setting!r}; set it to a whole number from 1.")
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """Kept, as starting threads costs as much as a small fit. A forked process needs its own."""
    return ThreadPoolExecutor(threads, _WORKER)


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on threads, with only a few items taken ahead."""
    threads = thread_count()
    if threads == 1 or threading.current_thread().name.startswith(_WORKER):
        yield from map(work, items)
        return
    pool, waiting = _pool(os.getpid(), threads), deque[Future[R]]()
    for item in items:
        waiting.append(pool.submit(work, item))
        if len(waiting) > 3 * threads:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()
