"""What a running server adds to the service: its pools, its jobs and their threads."""

from threading import Event, Thread

from app.service.background.jobs import Jobs
from app.service.background.pool import Pool
from app.service.background.seat import Seat
from app.service.service import Service

# Files to price or inspect have processes of their own, and never wait behind a training.
FILE_PROCESSES = 2
SHUTDOWN_SECONDS = 20


class Runtime:
    def __init__(self, service: Service) -> None:
        settings = service.settings
        limits = settings.max_queued, settings.max_task_memory_bytes
        self.seat = Seat(settings.store_folder / "workers")
        self.trainings = Pool(settings.training_processes, *limits)
        self.files = Pool(FILE_PROCESSES, *limits)
        self.jobs = Jobs(service, self.trainings, self.seat.name)
        self.trainings.warm_up()
        self.files.warm_up()
        self._stopping = Event()
        self._threads = [
            Thread(target=watch, args=[self._stopping], daemon=True)
            for watch in (self.jobs.report, service.registry.follow)
        ]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self.jobs.finish(SHUTDOWN_SECONDS)
        self._stopping.set()
        self.trainings.close()
        self.files.close()
        for thread in self._threads:
            thread.join()
        self.seat.leave()
