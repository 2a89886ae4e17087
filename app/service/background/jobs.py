"""Training as a job: the pool does the work, and the database shows it to every worker."""

import asyncio
from contextlib import suppress
from functools import partial

from app.logs import as_user_error
from app.service import tasks
from app.service.background.pool import Pool
from app.service.service import Service
from app.store.jobs import INTERRUPTED, Job, JobStore
from pricefit.errors import PricefitError
from pricefit.model.model import Model
from pricefit.options.training import TrainOptions

REPORT_SECONDS = 0.25


class Jobs:
    def __init__(self, service: Service, pool: Pool, owner: str) -> None:
        self._service, self._pool = service, pool
        self.store = JobStore(service.database, owner)
        with suppress(PricefitError):  # a store that cannot be written still serves prices
            self.store.abandon_all()
        self._running: dict[asyncio.Task[None], Job] = {}
        self._reporter = asyncio.create_task(self._report())

    async def start(self, files: tasks.Uploads, options: TrainOptions, live: Model | None) -> Job:
        job = Job.queued()
        training = self._pool.submit(partial(tasks.train, files, options, live), job.advance)
        try:
            await asyncio.to_thread(self.store.add, job)
        except BaseException:
            training.cancel()
            raise
        task = asyncio.create_task(self._finish(job, training, options.alias))
        self._running[task] = job
        task.add_done_callback(self._running.pop)
        return job

    async def cancel(self, job_id: str) -> Job:
        """Another worker's job stops at that worker's next report."""
        job = await asyncio.to_thread(self.store.cancel, job_id)
        self._stop([job_id])
        return job

    async def close(self, seconds: float) -> None:
        """Give the jobs a while to end, and fail those that do not."""
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*self._running, return_exceptions=True), seconds)
        self._reporter.cancel()

    async def _finish(self, job: Job, training: asyncio.Task[Model], alias: str | None) -> None:
        try:
            model = await training
            succeed = partial(self.store.succeed, job_id=job.id, model_id=model.summary.id)
            await asyncio.to_thread(self._service.keep, model, alias, succeed)
        except (Exception, asyncio.CancelledError) as error:
            stopped = isinstance(error, asyncio.CancelledError)
            reason = INTERRUPTED if stopped else as_user_error(error, job_id=job.id)
            # If the database is away, the job fails later for its missing heartbeat.
            with suppress(PricefitError):
                await asyncio.to_thread(self.store.fail, job.id, reason)

    async def _report(self) -> None:
        """Send the jobs' heartbeat, and stop those that were cancelled through another worker."""
        while True:
            await asyncio.sleep(REPORT_SECONDS)
            if jobs := list(self._running.values()):
                with suppress(PricefitError):
                    self._stop(await asyncio.to_thread(self.store.report, jobs))

    def _stop(self, job_ids: list[str]) -> None:
        for task, job in self._running.items():
            if job.id in job_ids and not task.cancelling():
                task.cancel()
