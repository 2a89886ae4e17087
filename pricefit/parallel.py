"""Spread independent work over the cores, or over a cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

THREADS = min(os.process_cpu_count() or 1, 8)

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


@cache
def _libraries() -> ThreadpoolController:
    """Cached, because finding the loaded libraries takes milliseconds."""
    return ThreadpoolController()
