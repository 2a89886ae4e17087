"""What a running server adds to the service: its pools, its jobs and its polling thread."""

import secrets
from contextlib import ExitStack
from itertools import count
from math import inf
from pathlib import Path
from threading import Event, Thread

from filelock import FileLock, Timeout

from app.service.background.jobs import Jobs
from app.service.background.pool import Children, Pool
from app.service.service import Service
from app.store.tokens import stored_token

# Files to price or inspect have processes of their own, and never wait behind a training.
FILE_PROCESSES = 2
SHUTDOWN_SECONDS = 20


class Runtime:
    def __init__(self, service: Service) -> None:
        settings = service.settings
        self._held = ExitStack()
        self.slot = self._lock_free_slot(settings.store_folder / "workers")
        self._children = for_training, for_files = Children(settings), Children(settings)
        self.trainings = Pool(settings.training_processes, settings.max_queued, for_training)
        self.files = Pool(FILE_PROCESSES, settings.max_queued, for_files)
        # Large batches and exports wait behind no file, and are never turned away.
        self.batches = Pool(FILE_PROCESSES, inf, for_files)
        owner = stored_token(self.slot.with_suffix(".name"), 8) or secrets.token_hex(8)
        self.jobs = Jobs(service, self.trainings, owner)
        self._stopping = Event()
        self._poller = Thread(target=service.registry.follow, args=[self._stopping], daemon=True)
        self._poller.start()

    async def aclose(self) -> None:
        await self.jobs.close(SHUTDOWN_SECONDS)
        self._stopping.set()
        for pool in (self.trainings, self.files, self.batches):
            await pool.close()
        for children in self._children:
            children.close()
        self._poller.join()
        self._held.close()

    def _lock_free_slot(self, folder: Path) -> Path:
        """A worker's replacement takes the same slot, and with it the worker's jobs and metrics."""
        for number in count():
            try:
                self._held.enter_context(FileLock(folder / f"{number}.lock", blocking=False))
            except Timeout:
                continue
            except OSError:  # a read-only folder
                return folder / secrets.token_hex(8)
            break
        return folder / str(number)
