"""The one training loop: it spends a budget, reports, and saves so that a kill costs little."""

import math
import multiprocessing
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from multiprocessing.context import BaseContext
from pathlib import Path

import cv2
import numpy as np
import torch
from accelerate import Accelerator
from torch.utils.data import DataLoader

from secco.errors import SeccoError
from secco.training.batches import Batches
from secco.training.checkpoint import Checkpoint
from secco.training.learner import Learner
from secco.training.monitor import Monitor

REPORT_SECONDS = 5
VALIDATIONS = 20


@dataclass
class Status:
    """What a progress bar shows."""

    progress: float
    steps: int
    measure: str
    losses: dict[str, float] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)


def fit(
    recipe: Learner,
    batches: Batches,
    checkpoint: Checkpoint,
    monitor: Monitor | None,
    run: Path,
    *,
    workers: int,
    save_seconds: float,
    report: Callable[[Status], None],
) -> Status:
    """Train from where `checkpoint` stands until its budget is spent, or until Ctrl-C or SIGTERM.

    Of several processes, only the one with a `monitor` validates, saves and reports.
    """
    job, accelerator = checkpoint.job, recipe.accelerator
    device = accelerator.device
    loader = DataLoader(
        batches,
        batch_size=None,
        sampler=range(checkpoint.steps, sys.maxsize),
        num_workers=workers,
        pin_memory=device.type == "cuda",
        worker_init_fn=_start_worker,
        multiprocessing_context=_worker_context() if workers else None,
    )
    status = Status(job.progress(checkpoint.steps, checkpoint.seconds), checkpoint.steps, job.measure)
    status.scores = checkpoint.scores
    ticked = reported = saved = validated = time.monotonic()
    validations = int(status.progress * VALIDATIONS)

    with _stop_requests() as stop:
        for batch in loader if status.progress < 1 else ():
            # Seeding by step makes the noise as resumable as the batches.
            seeds = np.random.SeedSequence([job.seed, checkpoint.steps]).generate_state(accelerator.num_processes)
            torch.manual_seed(seeds[accelerator.process_index])
            rate_factor = job.training.rate_factor(status.progress)
            terms = recipe.step(batch.on(device), checkpoint.steps, rate_factor)
            now = time.monotonic()
            elapsed, stopping = _agreed(accelerator, now - ticked, stop.is_set())
            checkpoint.steps += 1
            checkpoint.crops += len(batch.pixels) * accelerator.num_processes
            checkpoint.seconds, ticked = checkpoint.seconds + elapsed, now
            status.progress, status.steps = job.progress(checkpoint.steps, checkpoint.seconds), checkpoint.steps

            ending = status.progress == 1 or stopping
            if monitor is None:
                if ending:
                    break
                continue
            monitor.note(terms)
            saving = ending or now - saved >= save_seconds
            if saving or now - reported >= REPORT_SECONDS:
                status.losses, reported = (
                    monitor.flush(status.steps, rate_factor=rate_factor, crops=checkpoint.crops),
                    now,
                )
                if not all(map(math.isfinite, status.losses.values())):
                    raise SeccoError(
                        f"{run}: training diverged near step {status.steps}. Start again with a lower rate."
                    )
            due = int(status.progress * VALIDATIONS) > validations and now - validated > 180
            if due or status.progress == 1:
                status.scores = checkpoint.scores = monitor.validate(recipe.average, status.steps)
                validations, validated = int(status.progress * VALIDATIONS), now
            if saving:
                checkpoint.state, saved = recipe.state_dict(), now
                checkpoint.save(run)
            report(status)
            if ending:
                break
    return status


def _agreed(accelerator: Accelerator, seconds: float, stopping: bool) -> tuple[float, bool]:
    """One clock and one decision for all processes, so that their rates, and so their weights, stay equal."""
    if accelerator.num_processes > 1:
        seconds, votes = accelerator.reduce(
            torch.tensor([seconds, stopping], device=accelerator.device), "mean"
        ).tolist()
        stopping = votes > 0
    return seconds, stopping


def _worker_context() -> BaseContext:
    """libvips hangs in a fork of the trainer, and spawned workers would import PyTorch one after another."""
    if sys.platform == "win32":
        return multiprocessing.get_context("spawn")
    multiprocessing.set_forkserver_preload(["torch", "cv2"])
    return multiprocessing.get_context("forkserver")


def _start_worker(_: int) -> None:
    cv2.setNumThreads(0)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the trainer stops its workers


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Turn Ctrl-C and SIGTERM into a request to stop between steps."""
    stop = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
