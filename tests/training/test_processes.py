import subprocess
import sys

import pytest
import torch

from secco.training.checkpoint import Checkpoint

SCRIPT = """
import os
import signal
import sys
from pathlib import Path

import torch

from secco.training import run
from secco.training.job import Job, configure
from secco.training.loop import fit

model, pictures, folder = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])


def fit_and_keep(recipe, batches, checkpoint, monitor, target, **options):
    status = fit(recipe, batches, checkpoint, monitor, target, **options)
    kept = {"weights": recipe.generator.state_dict() | recipe.critics.state_dict(), "pixels": batches[0].pixels}
    torch.save(kept, target.with_name(f"{target.name}-{recipe.accelerator.process_index}.pt"))
    recipe.accelerator.wait_for_everyone()
    return status


def stop_early(status):
    if status.steps == 2:
        os.kill(os.getpid(), signal.SIGTERM)


run.fit, machine = fit_and_keep, run.Machine("cpu")
job = Job(pictures, *configure(model, "tiny", None, None, {"adversarial": "0.1"}), steps=6, validation=0)
run.start(folder / "whole", job, machine)
assert run.start(folder / "resumed", job, machine, stop_early).steps == 3
run.resume(folder / "resumed", machine)
"""


@pytest.mark.parametrize("model", ["hmat", "syformer"])
def test_two_processes_learn_from_different_crops_hold_the_same_weights_and_resume(model, pictures, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    # Without MPI, --multi_gpu is how Accelerate starts several processes, even on a CPU.
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2"]
    launch += ["--rdzv_backend=c10d", "--main_process_ip=127.0.0.1", "--main_process_port=0"]
    subprocess.run([*launch, tmp_path / "script.py", model, pictures, tmp_path], check=True, timeout=200)
    first, second, *resumed = (
        torch.load(tmp_path / f"{run}-{rank}.pt") for run in ("whole", "resumed") for rank in (0, 1)
    )
    assert not torch.equal(first["pixels"], second["pixels"])
    for other in (second, *resumed):
        torch.testing.assert_close(other["weights"], first["weights"], rtol=0, atol=0)
    checkpoint = Checkpoint.load(tmp_path / "resumed")
    assert (checkpoint.steps, checkpoint.crops) == (6, 2 * 4 * 6)
