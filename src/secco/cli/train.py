"""`secco train`."""

import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from secco.cli.console import progress_bar, say
from secco.errors import SeccoError, needing

if TYPE_CHECKING:
    from secco.training.job import Job
    from secco.training.loop import Status
    from secco.training.run import Machine

LOG_SECONDS = 60


def train(
    data: Annotated[Path | None, Argument(help="A folder of pictures, searched to any depth.")] = None,
    *,
    output: Annotated[Path, Option("--output", "-o", help="The run's folder: checkpoint, curves and bundle.")],
    model: Annotated[
        Literal["hmat", "syformer", "detector"] | None, Option(help="The architecture.", show_default="hmat")
    ] = None,
    preset: Annotated[Literal["tiny", "compact", "paper"], Option(help="The network's size.")] = "compact",
    recipe: Annotated[
        Literal["tiny", "compact", "sharp", "gpu", "paper", "revised"] | None,
        Option(help="Data, losses and optimisers.", show_default="the preset's"),
    ] = None,
    minutes: Annotated[float | None, Option(help="Time budget. The rate anneals to zero as it ends.")] = None,
    steps: Annotated[int | None, Option(help="Step budget. Alone, it makes a run repeatable.")] = None,
    start_from: Annotated[str | None, Option("--from", help="Continue from a bundle or a shipped model.")] = None,
    teacher: Annotated[str | None, Option(help="Learn from the fills of a bundle or a shipped model.")] = None,
    resume: Annotated[bool, Option("--resume", help="Carry on the run in the output folder.")] = False,
    changes: Annotated[list[str] | None, Option("--set", help="NAME=VALUE: change one setting.")] = None,
    masks: Annotated[list[Path] | None, Option(help="A folder of real damage masks.")] = None,
    groups: Annotated[Path | None, Option(help="A table of 'file' and 'group'; no group is split.")] = None,
    weights: Annotated[list[str] | None, Option("--weight", help="FOLDER=N: draw from it N times as often.")] = None,
    validation: Annotated[float, Option(min=0, max=0.5, help="The share of groups held back.")] = 0.05,
    seed: Annotated[int, Option(min=0)] = 0,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    precision: Literal["auto", "bf16", "fp32"] = "auto",
    workers: Annotated[int | None, Option(min=0, help="Loader processes.", show_default="up to 16 on a GPU")] = None,
    loss_network: Annotated[Path | None, Option(help="VGG16 as a local safetensors file.")] = None,
    save_every: Annotated[float, Option(min=0, help="Seconds between checkpoints.")] = 120,
) -> None:
    """Train a model on a folder of pictures, and export it as OUTPUT/model.secco."""
    with needing("train"):
        from secco.training.checkpoint import BUNDLE_NAME
        from secco.training.export import export
        from secco.training.job import Job, configure
        from secco.training.run import Machine

    job = None
    if data is not None:
        network, training = configure(model, preset, recipe, start_from, _pairs("--set", changes))
        try:
            factors = {name: float(value) for name, value in _pairs("--weight", weights).items()}
        except ValueError:
            raise SeccoError("--weight takes FOLDER=NUMBER, such as murals=3.") from None
        job = Job(data.resolve(), network, training, minutes, steps, seed, validation=validation, weights=factors)
        folders = tuple(folder.resolve() for folder in masks or ())
        job = replace(job, masks=folders, groups=groups and groups.resolve(), start_from=start_from, teacher=teacher)
    elif not resume:
        raise SeccoError("Give a folder of pictures to train on, or --resume.")
    elif minutes or steps or changes or masks or groups or weights or start_from or teacher or recipe:
        raise SeccoError(f"{output}: a run keeps its settings. To change them, start a new run --from its bundle.")

    machine = Machine(device, precision, workers, loss_network, save_every)
    status = _run(output, job, resume, machine)
    if not machine.accelerator().is_main_process:
        return
    if status.progress < 1:
        say(f"Stopped at {_describe(status)}. Carry on with: secco train -o {output} --resume")
        raise typer.Exit(130)
    say(f"Finished at {_describe(status)}")
    say(f"Wrote {export(output, output / BUNDLE_NAME).path}")


def _pairs(option: str, items: list[str] | None) -> dict[str, str]:
    if any("=" not in item for item in items or ()):
        raise SeccoError(f"{option} takes NAME=VALUE.")
    return dict(item.rsplit("=", 1) for item in items or ())


def _describe(status: Status) -> str:
    losses = (f"{name} {value:.3f}" for name, value in status.losses.items())
    form = "{} F1 {:.3f}" if status.measure == "f1" else "{} {:.2f} dB"
    scores = (form.format(name, value) for name, value in status.scores.items())
    return ", ".join([f"step {status.steps}", *losses, *scores])


def _run(output: Path, job: Job | None, resume: bool, machine: Machine) -> Status:
    from secco.training import run

    with progress_bar() as bar:
        task, logged = bar.add_task("starting", total=1), time.monotonic()

        def report(status: Status) -> None:
            nonlocal logged
            bar.update(task, completed=status.progress, description=_describe(status))
            if bar.disable and time.monotonic() - logged > LOG_SECONDS:
                logged = time.monotonic()
                say(f"{status.progress:.0%} {_describe(status)}")

        if resume or not job:
            return run.resume(output, machine, report, expected=job)
        return run.start(output, job, machine, report)
