"""Start or resume a run: turn a job into data, a recipe and a monitor, and hand them to the loop."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil
import torch
from accelerate import Accelerator
from filelock import FileLock, Timeout

from secco.bundle import Bundle
from secco.damage.read import read_mask
from secco.errors import SeccoError
from secco.networks.families import Network, build
from secco.runtime import cores
from secco.scan import pictures_in
from secco.training import corpus
from secco.training.checkpoint import BUNDLE_NAME, NAME, Checkpoint
from secco.training.detector import DetectorMonitor, DetectorRecipe
from secco.training.hardware import has_bfloat16
from secco.training.job import Job
from secco.training.learner import Learner
from secco.training.loop import Status, fit
from secco.training.monitor import Monitor
from secco.training.recipe import Recipe
from secco.training.weights import load_network

Report = Callable[[Status], None]


@dataclass(frozen=True)
class Machine:
    """Choices that may change between the start of a run and its resumption."""

    device: str = "auto"
    precision: str = "auto"
    workers: int | None = None
    loss_network: Path | None = None
    save_seconds: float = 120

    def accelerator(self) -> Accelerator:
        cuda = self.device != "cpu" and torch.cuda.is_available()
        if self.device == "cuda" and not cuda:
            raise SeccoError("PyTorch finds no CUDA device. Install a CUDA build of it, or use --device cpu.")
        half = self.precision == "bf16" or (self.precision == "auto" and has_bfloat16("cuda" if cuda else "cpu"))
        torch.backends.cuda.enable_cudnn_sdp(False)  # it compiles a kernel for every shape
        return Accelerator(cpu=not cuda, mixed_precision="bf16" if half else "no")


def start(run: Path, job: Job, machine: Machine, report: Report = lambda status: None) -> Status:
    if (run / NAME).exists() or (run / BUNDLE_NAME).exists():
        raise SeccoError(f"{run}: already holds a run. Add --resume to carry it on, or choose another folder.")
    return _train(run, job, None, machine, report)


def resume(run: Path, machine: Machine, report: Report = lambda status: None, *, expected: Job | None = None) -> Status:
    """Carry on from the last checkpoint. `expected`, if given, must be the job that the run began with."""
    checkpoint = Checkpoint.load(run)
    if expected not in (None, checkpoint.job):
        raise SeccoError(f"{run}: began with other data or settings. To keep those, give only -o and --resume.")
    return _train(run, checkpoint.job, checkpoint, machine, report)


def _train(run: Path, job: Job, checkpoint: Checkpoint | None, machine: Machine, report: Report) -> Status:
    pictures = [
        picture for picture in corpus.survey(job.data, job.groups) if not picture.path.is_relative_to(run.resolve())
    ]
    training, held = corpus.split(pictures, job.validation)
    if checkpoint and checkpoint.pictures != corpus.digest(training, job.data):
        raise SeccoError(
            f"{job.data}: its pictures changed since the run began. Export the run and start anew --from it."
        )
    real_masks = [read_mask(path) for folder in job.masks for path in pictures_in(folder, recursive=True)]
    if job.masks and not all(mask.any() for mask in real_masks):
        raise SeccoError(f"{', '.join(map(str, job.masks))}: a mask marks no damage. Remove it; white is damage.")

    accelerator = machine.accelerator()
    cuda = accelerator.device.type == "cuda"
    neighbours = int(os.environ.get("LOCAL_WORLD_SIZE", 1))  # the run's processes on this machine
    workers = machine.workers if machine.workers is not None else min(16, max(0, cores() // neighbours - 1)) * cuda
    judge = DetectorMonitor if job.detecting else Monitor
    batches = judge.batches(
        [picture.path for picture in training],
        corpus.chances(training, job.weights),
        job.training,
        real_masks=real_masks,
        seed=(job.seed, 1 + accelerator.process_index),
        cache_bytes=psutil.virtual_memory().available // 3 // max(1, workers) // neighbours,
    )

    torch.manual_seed(job.seed)
    parent = Bundle.open(job.start_from, detector=None) if job.start_from and not checkpoint else None
    recipe = _recipe(job, load_network(parent, job.network) if parent else build(job.network), machine, accelerator)
    if checkpoint:
        recipe.load_state_dict(checkpoint.state)
        if not checkpoint.hardware.endswith(describe(accelerator)):
            checkpoint.hardware += f"; from minute {checkpoint.seconds / 60:.0f}, {describe(accelerator)}"
    else:
        checkpoint = Checkpoint(
            job=job,
            pictures=corpus.digest(training, job.data),
            folders=_count_by_folder(training, job.data),
            hardware=describe(accelerator),
            earlier=parent.card.training if parent else [],
            state=recipe.state_dict(),
        )

    loop = partial(fit, recipe, batches, checkpoint, workers=workers, save_seconds=machine.save_seconds, report=report)
    accelerator.wait_for_everyone()  # all have looked at the folder before one writes to it
    if not accelerator.is_main_process:
        return loop(None, run)
    run.mkdir(parents=True, exist_ok=True)
    sets = judge.validation_sets(held, job, real_masks)
    try:
        with FileLock(run / ".lock", timeout=0), closing(judge(run, sets, checkpoint)) as monitor:
            checkpoint.save(run)
            return loop(monitor, run)
    except Timeout:
        raise SeccoError(f"{run}: another process is training this run. Stop it first.") from None


def _recipe(job: Job, network: Network, machine: Machine, accelerator: Accelerator) -> Learner:
    if job.detecting:
        return DetectorRecipe(network, job.training, accelerator)
    teacher = load_network(Bundle.open(job.teacher)) if job.teacher else None
    if teacher is not None:
        job.check_crops(teacher.config, "the teacher")
    return Recipe(network, job.training, accelerator, loss_network=machine.loss_network, teacher=teacher)


def _count_by_folder(pictures: Sequence[corpus.Picture], data: Path) -> dict[str, int]:
    """Two levels deep: enough to tell sources apart on a card."""
    return dict(Counter("/".join(picture.path.relative_to(data).parent.parts[:2]) or "." for picture in pictures))


def describe(accelerator: Accelerator) -> str:
    cuda = accelerator.device.type == "cuda"
    device = torch.cuda.get_device_name() if cuda else f"CPU, {torch.get_num_threads()} threads"
    device = f"{accelerator.num_processes} × {device}" if accelerator.num_processes > 1 else device
    return f"{device}, {'bf16' if accelerator.mixed_precision == 'bf16' else 'fp32'}"
