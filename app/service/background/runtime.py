"""What a running server adds to the service: its pools, its jobs and its polling thread."""

from contextlib import suppress
from itertools import count
from pathlib import Path
from threading import Event, Thread

from filelock import BaseFileLock, FileLock, Timeout

from app.service.background.jobs import Jobs
from app.service.background.pool import Pool
from app.service.service import Service
from app.store.tokens import stored_token

# Files to price or inspect have processes of their own, and never wait behind a training.
FILE_PROCESSES = 2
SHUTDOWN_SECONDS = 20


class Runtime:
    def __init__(self, service: Service) -> None:
        settings = service.settings
        self._slot_lock = _lock_free_slot(settings.store_folder / "workers")
        self.slot = Path(self._slot_lock.lock_file)
        self.trainings = Pool(settings.training_processes, settings)
        self.files = Pool(FILE_PROCESSES, settings)
        self.jobs = Jobs(service, self.trainings, stored_token(self.slot.with_suffix(".name"), 8))
        self._stopping = Event()
        self._poller = Thread(target=service.registry.follow, args=[self._stopping], daemon=True)
        self._poller.start()

    async def aclose(self) -> None:
        await self.jobs.close(SHUTDOWN_SECONDS)
        self._stopping.set()
        await self.trainings.close()
        await self.files.close()
        self._poller.join()
        self._slot_lock.release()


def _lock_free_slot(folder: Path) -> BaseFileLock:
    """A worker's replacement takes the same slot, and with it the worker's jobs and metrics."""
    for number in count():
        with suppress(Timeout):
            lock = FileLock(folder / f"{number}.lock", thread_local=False)
            lock.acquire(blocking=False)
            break
    return lock
