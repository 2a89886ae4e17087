"""Prometheus metrics, summed over the workers through files that each maps into memory."""

import os

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, values
from prometheus_client.multiprocess import MultiProcessCollector

from app.service.background.seat import Seat

SECONDS = (0.0005, 0.002, 0.01, 0.05, 0.25, 1, 5, 30)
FILE_BYTES = 1 << 18


class Metrics:
    """A worker counts on in its seat's files, so totals survive its replacement."""

    def __init__(self, seat: Seat) -> None:
        for kind in ("counter", "histogram"):
            # Written out in full: touching a sparse page of a full disk would kill the process.
            with (seat.folder / f"{kind}_{seat.number}.db").open("ab") as file:
                file.write(bytes(max(FILE_BYTES - file.tell(), 0)))
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(seat.folder.resolve())
        values.ValueClass = values.MultiProcessValue(lambda: seat.number)  # type: ignore[no-untyped-call]
        labels = ["method", "route"]
        self._requests = Counter(
            "pricefit_requests", "Requests answered.", [*labels, "status"], registry=None
        )
        self._seconds = Histogram(
            "pricefit_request_seconds", "Time to answer.", labels, registry=None, buckets=SECONDS
        )

    def record(self, method: str, route: str, status: int, times: list[float]) -> None:
        self._requests.labels(method, route, status).inc(len(times))
        observe = self._seconds.labels(method, route).observe
        for seconds in times:
            observe(seconds)

    def render(self) -> bytes:
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)
