"""Training as a job: the pool does the work, and the database tells everyone about it."""

from concurrent.futures import Future, wait
from contextlib import suppress
from threading import Event
from typing import Any

from app.logs import as_user_error
from app.service.background.pool import Pool, Task
from app.service.service import Service
from app.store.jobs import INTERRUPTED, Job, JobStore
from pricefit.errors import PricefitError
from pricefit.model.model import Model

REPORT_SECONDS = 0.25


class Jobs:
    def __init__(self, service: Service, pool: Pool, owner: str) -> None:
        self._service, self._pool = service, pool
        self._store = JobStore(service.database, owner)
        self._store.abandon_all()
        self._active: dict[str, tuple[Task, Future[Any]]] = {}

    def start(self, task: Task, alias: str | None) -> Job:
        try:
            job = self._store.create()
        except PricefitError:
            task.release()
            raise

        def keep(model: Model) -> None:
            self._service.keep(
                model, alias, lambda db: self._store.succeed(db, job.id, model.summary.id)
            )

        try:
            future = self._pool.submit(task, keep)
        except PricefitError as error:
            self._store.fail(job.id, error)
            raise
        self._active[job.id] = task, future
        future.add_done_callback(lambda _: self._settle(job.id))
        return job

    def get(self, job_id: str) -> Job:
        return self._store.get(job_id)

    def cancel(self, job_id: str) -> Job:
        """Another worker's job stops at that worker's next report."""
        job = self._store.cancel(job_id)
        self._stop(job_id)
        return job

    def report(self, stopping: Event) -> None:
        """Until `stopping`: show that this worker lives, and stop what was cancelled elsewhere."""
        while not stopping.wait(REPORT_SECONDS):
            if stages := {job_id: task.stage for job_id, (task, _) in self._active.copy().items()}:
                with suppress(PricefitError):
                    for job_id in self._store.report(stages):
                        self._stop(job_id)

    def finish(self, seconds: float) -> None:
        """Give the jobs a while to end, and fail those that do not."""
        if wait([future for _, future in self._active.copy().values()], seconds).not_done:
            with suppress(PricefitError):
                self._store.abandon_all()

    def _stop(self, job_id: str) -> None:
        if active := self._active.get(job_id):
            self._pool.stop(active[0])

    def _settle(self, job_id: str) -> None:
        _, future = self._active.pop(job_id)
        error = INTERRUPTED if future.cancelled() else future.exception()
        if error:
            # If the database is away, the job's silence fails it later.
            with suppress(PricefitError):
                self._store.fail(job_id, as_user_error(error, job_id=job_id))
