"""Prometheus metrics. Each worker saves its counts in a file, and a scrape adds the files up.

prometheus_client's own multiprocess mode maps its files, which kills a process on a full disk.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from threading import Lock

import numpy as np
import orjson
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric

from app.deferred import Deferred
from pricefit.model.answers import DRIFT_WARNINGS, Tally

BUCKETS = (0.0005, 0.002, 0.01, 0.05, 0.25, 1.0, 5.0, 30.0)
REASONS = (*sorted(DRIFT_WARNINGS), "no_price")
SAVE_SECONDS = 0.5
Key = tuple[str, str, int]


class Metrics:
    """By method, route and status: the requests in each bucket, and then their total seconds.

    Quotes are counted by model, and only a scrape looks up the aliases, so a quote pays nothing
    for that.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._saving, self._file = path, Deferred(self._save, SAVE_SECONDS), Lock()
        requests, quotes = _read(path.read_bytes)
        self._counts = defaultdict(lambda: [0.0] * (len(BUCKETS) + 2), requests)
        self._quotes, self._counting = defaultdict(Counter[str], quotes), Lock()

    def count(self, model_id: str, tally: Tally) -> None:
        """From any thread. It is saved when the request is recorded."""
        with self._counting:
            counts = self._quotes[model_id]
            for name, number in tally.items():  # quicker than Counter.update
                counts[name] += number

    def record(self, key: Key, seconds: float) -> None:
        counts = self._counts[key]
        counts[bisect_left(BUCKETS, seconds)] += 1
        counts[-1] += seconds
        self._saving.schedule()

    def close(self) -> None:
        self._saving.close()

    def _save(self) -> bytes:
        with self._file:
            saved = orjson.dumps({"requests": list(self._counts.items()), "quotes": self._quotes})
            with suppress(OSError):
                (draft := self._path.with_suffix(".new")).write_bytes(saved)
                draft.replace(self._path)
        return saved

    def collect(self, aliases: Mapping[str, str]) -> list[Metric]:
        # Saved first, so that the next scrape sees no less if another worker answers it.
        others = [path for path in self._path.parent.glob("*.json") if path != self._path]
        workers = [_read(self._save), *(_read(path.read_bytes) for path in others)]
        by_status, by_route = Counter[tuple[str, ...]](), defaultdict(list)
        for worker, _ in workers:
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
        return [requests, times, *_by_alias(aliases, [quotes for _, quotes in workers])]


def _by_alias(aliases: Mapping[str, str], workers: list[dict[str, Counter[str]]]) -> list[Metric]:
    labels = ["alias", "model_id", "reason"]
    quotes = CounterMetricFamily("pricefit_quotes", "Prices asked for.", labels=labels[:2])
    flagged = CounterMetricFamily(
        "pricefit_flagged_quotes", "Quotes that suggest drift.", labels=labels
    )
    for alias, model_id in aliases.items():
        tallies = [worker[model_id] for worker in workers if model_id in worker]
        quotes.add_metric([alias, model_id], sum(each["quotes"] for each in tallies))
        for reason in REASONS:
            flagged.add_metric([alias, model_id, reason], sum(each[reason] for each in tallies))
    return [quotes, flagged]


def _read(load: Callable[[], bytes]) -> tuple[dict[Key, list[float]], dict[str, Counter[str]]]:
    with suppress(OSError, ValueError, TypeError):
        saved = orjson.loads(load())
        requests = {tuple(key): counts for key, counts in saved["requests"]}
        return requests, {model_id: Counter(each) for model_id, each in saved["quotes"].items()}
    return {}, {}
