"""Spread independent work over the cores, or over a cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

THREADS = min(os.process_cpu_count() or 1, 8)
RUN_ROWS = 512

Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]
"""`mapper(function, items)` gives the results in order."""

cluster: ContextVar[Mapper | None] = ContextVar("cluster", default=None)


def spread[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map` for work that can be pickled: on the cluster if one is in use, or else on threads."""
    return (cluster.get() or in_parallel)(work, items)


def in_parallel[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    """`map` on threads, in order, holding only a few results at a time."""
    threads = min(len(items), THREADS)
    if threads < 2:
        yield from map(work, items)
        return
    pending: deque[Future[Result]] = deque()
    # BLAS gets only the cores that these threads leave free.
    blas = _libraries().limit(limits=THREADS // threads, user_api="blas")
    with blas, ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def in_runs[Result](work: Callable[[slice], Result], rows: int) -> list[Result]:
    """Work on so many rows, a run of them at a time, on every core."""
    if rows <= RUN_ROWS:
        return [work(slice(None))]
    runs = [slice(start, start + RUN_ROWS) for start in range(0, rows, RUN_ROWS)]
    # Threads do not inherit numpy's error state.
    return list(in_parallel(np.errstate(**np.geterr())(work), runs))


@cache
def _libraries() -> ThreadpoolController:
    """Cached, because finding the loaded libraries takes milliseconds."""
    return ThreadpoolController()
