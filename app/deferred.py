"""Writes that leave the event loop, since a busy disk or a full pipe can hold one up for long."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event


class Deferred:
    """Calls `write` on a thread, once for all the times that it was scheduled within `seconds`."""

    def __init__(self, write: Callable[[], object], seconds: float) -> None:
        self._write, self._seconds = write, seconds
        self._thread, self._is_scheduled, self._closing = ThreadPoolExecutor(1), False, Event()

    def schedule(self) -> None:
        if not self._is_scheduled and not self._closing.is_set():
            self._is_scheduled = True
            self._thread.submit(self._run)

    def close(self) -> None:
        """Does what is scheduled at once, and waits for it."""
        self._closing.set()
        self._thread.shutdown()

    def _run(self) -> None:
        self._closing.wait(self._seconds)
        self._is_scheduled = False
        self._write()
