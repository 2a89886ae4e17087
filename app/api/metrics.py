"""Prometheus metrics. Each worker saves its counts in a file, and a scrape adds the files up.

prometheus_client's own multiprocess mode maps its files, which kills a process on a full disk.
"""

import asyncio
from bisect import bisect_left
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import orjson
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric

BUCKETS = (0.0005, 0.002, 0.01, 0.05, 0.25, 1.0, 5.0, 30.0)
SAVE_SECONDS = 0.5
Key = tuple[str, str, int]


class Metrics:
    """By method, route and status: the requests in each bucket, and then their total seconds."""

    def __init__(self, path: Path) -> None:
        self._path, self._saved = path, True
        self._counts = defaultdict(lambda: [0.0] * (len(BUCKETS) + 2), _read(path))

    def record(self, key: Key, seconds: float) -> None:
        counts = self._counts[key]
        counts[bisect_left(BUCKETS, seconds)] += 1
        counts[-1] += seconds
        if self._saved:
            self._saved = False
            asyncio.get_running_loop().call_later(SAVE_SECONDS, self.save)

    def save(self) -> None:
        self._saved, draft = True, self._path.with_suffix(".new")
        with suppress(OSError):
            draft.write_bytes(orjson.dumps(list(self._counts.items())))
            draft.replace(self._path)

    def collect(self) -> list[Metric]:
        # Saved first, so that the next scrape sees no less if another worker answers it.
        self.save()
        others = [_read(path) for path in self._path.parent.glob("*.json") if path != self._path]
        by_status, by_route = Counter[tuple[str, ...]](), defaultdict(list)
        for worker in (self._counts, *others):
            for (method, route, status), counts in worker.items():
                by_status[method, route, str(status)] += int(sum(counts[:-1]))
                by_route[method, route].append(counts)
        labels = ["method", "route", "status"]
        requests = CounterMetricFamily("pricefit_requests", "Requests answered.", labels=labels)
        for key, total in by_status.items():
            requests.add_metric(key, total)
        times = HistogramMetricFamily(
            "pricefit_request_seconds", "Time to answer.", labels=labels[:2]
        )
        for pair, rows in by_route.items():
            *counts, seconds = np.sum(rows, axis=0).tolist()
            bounds = [*map(str, BUCKETS), "+Inf"]
            times.add_metric(pair, list(zip(bounds, np.cumsum(counts), strict=True)), seconds)
        return [requests, times]


def _read(path: Path) -> dict[Key, list[float]]:
    with suppress(OSError, ValueError):
        return {tuple(key): counts for key, counts in orjson.loads(path.read_bytes())}
    return {}
