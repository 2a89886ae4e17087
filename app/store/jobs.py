"""Jobs in the database, where every worker and replica can see and cancel them."""

import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, Field
from sqlalchemy import ColumnElement, Connection, Row, delete, insert, select, update

from app.store.database import Database
from app.store.schema import jobs
from pricefit.errors import ConflictError, ExhaustedError, NotFoundError, PricefitError, clip

# A job with no heartbeat for this long has lost its worker.
SILENT_SECONDS = 8.0
KEPT_SECONDS = 7 * 24 * 3600
UNFINISHED = jobs.c.status.in_(["queued", "running"])
INTERRUPTED = PricefitError("interrupted", "The server stopped before the job ended. Train again.")


class JobError(BaseModel):
    code: str
    detail: str


class Job(BaseModel):
    id: str
    created_at: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    stage: str
    progress: float = Field(description="From 0 to 1.")
    model_id: str | None = None
    error: JobError | None = None

    @classmethod
    def queued(cls) -> Job:
        return cls(id=secrets.token_hex(8), status="queued", stage="queued", progress=0)

    def advance(self, stage: str, progress: float) -> None:
        self.status, self.stage, self.progress = "running", stage, progress


class JobList(BaseModel):
    jobs: list[Job] = Field(description="Newest first.")


class JobStore:
    """`owner` is the same for a worker and for the one that takes its place."""

    def __init__(self, database: Database, owner: str) -> None:
        self._database, self._owner = database, owner

    def add(self, job: Job) -> None:
        with self._database.write() as connection:
            connection.execute(delete(jobs).where(jobs.c.heard_at < time.time() - KEPT_SECONDS))
            row = _columns(job) | {"owner": self._owner, "heard_at": time.time()}
            connection.execute(insert(jobs), row)

    def get(self, job_id: str) -> Job:
        query = select(jobs).where(jobs.c.id == job_id)
        with self._database.read() as connection:
            row = connection.execute(query).first() if job_id.isalnum() else None
        if row is None:
            raise NotFoundError("job_not_found", f"No job '{clip(job_id)}'. Jobs are kept a week.")
        return self._as_job(row)

    def latest(self, limit: int) -> JobList:
        query = select(jobs).order_by(jobs.c.created_at.desc()).limit(limit)
        with self._database.read() as connection:
            rows = connection.execute(query).all()
        return JobList(jobs=list(map(self._as_job, rows)))

    def _as_job(self, row: Row[Any]) -> Job:
        values, cutoff = row._asdict(), time.time() - SILENT_SECONDS
        if row.status in ("queued", "running") and row.heard_at < cutoff:
            values |= _failure(INTERRUPTED)
            # If the store cannot be written, the job has failed all the same.
            with suppress(ConflictError, ExhaustedError):
                self._end((jobs.c.id == row.id) & (jobs.c.heard_at < cutoff), _failure(INTERRUPTED))
                return self.get(row.id)
        error = values["error"] and JobError.model_validate_json(values["error"])
        return Job.model_validate(values | {"error": error})

    def report(self, running: Iterable[Job]) -> list[str]:
        """Record the jobs' progress. Returns the ids of those that were ended elsewhere."""
        with self._database.write() as connection:
            return [
                job.id
                for job in running
                if not _update(connection, jobs.c.id == job.id, _columns(job))
            ]

    def succeed(self, connection: Connection, job_id: str, model_id: str) -> None:
        """In the transaction that stores the model, so a cancelled job leaves none."""
        values = {"status": "succeeded", "stage": "done", "progress": 1, "model_id": model_id}
        if not _update(connection, jobs.c.id == job_id, values):
            raise ConflictError("job_ended", "The job has already ended.")

    def fail(self, job_id: str, error: PricefitError) -> None:
        self._end(jobs.c.id == job_id, _failure(error))

    def cancel(self, job_id: str) -> Job:
        self._end(jobs.c.id == self.get(job_id).id, {"status": "cancelled"})
        job = self.get(job_id)
        if job.status != "cancelled":
            raise ConflictError("job_ended", f"The job has already {job.status}.")
        return job

    def abandon_all(self) -> None:
        """Fail whatever this owner has left unfinished."""
        self._end(jobs.c.owner == self._owner, _failure(INTERRUPTED))

    def _end(self, which: ColumnElement[bool], values: dict[str, Any]) -> None:
        with self._database.write() as connection:
            _update(connection, which, values)


def _columns(job: Job) -> dict[str, Any]:
    return job.model_dump() | {"created_at": job.created_at.timestamp()}


def _update(connection: Connection, which: ColumnElement[bool], values: dict[str, Any]) -> bool:
    change = update(jobs).where(which, UNFINISHED).values(heard_at=time.time(), **values)
    return bool(connection.execute(change).rowcount)


def _failure(error: PricefitError) -> dict[str, Any]:
    text = JobError(code=error.code, detail=error.detail).model_dump_json()
    return {"status": "failed", "error": text}
