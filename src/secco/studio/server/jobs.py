"""Work that outlasts a request: a bounded queue of jobs that report progress, leave files and can be cancelled."""

import asyncio
import logging
import os
import secrets
import sqlite3
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query, UploadFile
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from pydantic import BaseModel

from secco.errors import SeccoError
from secco.progress import CancelledError
from secco.studio.project.library import MissingError, save_upload
from secco.studio.project.project import BusyError

QUEUE = 32
"""Jobs that may wait or run at once."""
KEPT, KEPT_SECONDS = 64, 3600
"""Finished jobs, with their files."""

Wait = Annotated[float, Query(ge=0, le=60, description="Seconds to wait for the job to end before answering.")]


class Report(BaseModel):
    id: str
    state: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    stage: str = ""
    done: int = 0
    total: int = 0
    """Of the stage."""
    result: dict[str, Any] | None = None
    files: list[str] = []
    error: str | None = None
    status: int | None = None
    """The HTTP status that stands for the error."""


def status_of(error: Exception) -> int:
    kinds = {MissingError: 404, BusyError: 409, SeccoError: 400, OSError: 507, sqlite3.OperationalError: 507}
    return next((status for kind, status in kinds.items() if isinstance(error, kind)), 500)


class Job:
    def __init__(self, scratch: Callable[[], Path | None]) -> None:
        self.report, self.scratch = Report(id=secrets.token_hex(12)), scratch
        self.ended: Future[float] = Future()
        self.cancelled = False
        self.place: TemporaryDirectory[str] | None = None

    @property
    def folder(self) -> Path:
        """The files directly in it are the job's results. It goes when the job is forgotten."""
        self.place = self.place or TemporaryDirectory(prefix="secco-job-", dir=self.scratch())
        return Path(self.place.name)

    def watch(self, stage: str, done: int, total: int) -> None:
        if self.cancelled:
            raise CancelledError
        self.report = self.report.model_copy(update={"state": "running", "stage": stage, "done": done, "total": total})

    def run(self, work: Callable[[Job], dict[str, Any]]) -> None:
        outcome: dict[str, Any]
        try:
            self.watch("starting", 0, 0)
            outcome = {"state": "done", "result": work(self)}
            if self.place:
                outcome["files"] = sorted(path.name for path in self.folder.iterdir() if path.is_file())
        except CancelledError:
            outcome = {"state": "cancelled"}
        except Exception as error:
            outcome = {"state": "failed", "status": status_of(error), "error": self.worded(error)}
            if outcome["status"] == 500:
                logging.getLogger("secco").exception("A job failed")
        if outcome["state"] != "done":
            self.clean()
        self.report = self.report.model_copy(update=outcome)
        self.ended.set_result(time.monotonic())

    def worded(self, message: object) -> str:
        """Without the folders that its files lie in."""
        text = str(message)
        folders = (self.folder, *(path for path in self.folder.iterdir() if path.is_dir())) if self.place else ()
        for folder in reversed(folders):
            text = text.replace(f"{folder}{os.sep}", "")
        return text

    def clean(self) -> None:
        if self.place:
            self.place.cleanup()

    async def settled(self, seconds: float) -> Report:
        if seconds:
            await asyncio.wait([asyncio.wrap_future(self.ended)], timeout=seconds)
        return self.report


async def saved(upload: UploadFile, job: Job, role: str) -> Path:
    """An input of `job`."""
    return await run_in_threadpool(save_upload, upload.file, upload.filename, job.folder / role)


class Jobs:
    """Used from the event loop alone."""

    def __init__(self, workers: int, scratch: Callable[[], Path | None] = lambda: None) -> None:
        self.pool, self.scratch = ThreadPoolExecutor(workers), scratch
        self.jobs: dict[str, Job] = {}

    def start(self, work: Callable[[Job], dict[str, Any]], job: Job | None = None) -> Job:
        self.check_room()
        job = job or Job(self.scratch)
        self.jobs[job.report.id] = job
        self.pool.submit(job.run, work)
        return job

    def check_room(self) -> None:
        self.sweep()
        if sum(not job.ended.done() for job in self.jobs.values()) >= QUEUE:
            raise HTTPException(429, f"{QUEUE} jobs are waiting already. Try again shortly.", {"Retry-After": "2"})

    def sweep(self) -> None:
        ended = sorted((job for job in self.jobs.values() if job.ended.done()), key=lambda job: -job.ended.result())
        for rank, job in enumerate(ended):
            if rank >= KEPT or time.monotonic() - job.ended.result() > KEPT_SECONDS:
                self.forget(job)

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        async def sweep_on() -> None:
            while True:
                await asyncio.sleep(60)
                self.sweep()

        sweeping = asyncio.create_task(sweep_on())
        yield
        sweeping.cancel()
        for job in self.jobs.values():
            job.cancelled = True
        self.pool.shutdown()
        for job in list(self.jobs.values()):
            self.forget(job)

    def forget(self, job: Job) -> None:
        self.jobs.pop(job.report.id, None)
        job.clean()

    def find(self, key: str) -> Job:
        if key not in self.jobs:
            raise HTTPException(404, "No such job. A finished one is kept for an hour.")
        return self.jobs[key]


def job_routes(jobs: Jobs) -> APIRouter:
    routes = APIRouter()

    @routes.get("/jobs/{job}")
    async def report(job: str, wait: Wait = 0) -> Report:
        """A job's progress, and in the end its result and files."""
        return await jobs.find(job).settled(wait)

    @routes.get("/jobs/{job}/files/{name}", response_class=FileResponse)
    async def download(job: str, name: str) -> FileResponse:
        """One of a finished job's `files`."""
        if name not in (found := jobs.find(job)).report.files:
            raise HTTPException(404, "The job has no such file. Its report lists those that it has.")
        return FileResponse(found.folder / name, filename=name)

    @routes.delete("/jobs/{job}")
    async def cancel(job: str) -> Report:
        """Stop a job, or delete a finished one's files."""
        (found := jobs.find(job)).cancelled = True
        if found.ended.done():
            jobs.forget(found)
        return found.report

    return routes
