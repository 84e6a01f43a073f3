import subprocess
import sys

import torch

from secco.training.checkpoint import Checkpoint

SCRIPT = """
import sys
from pathlib import Path

import torch

from secco.training import run
from secco.training.job import Job, configure
from secco.training.loop import fit

pictures, folder = map(Path, sys.argv[1:])


def fit_and_keep(recipe, batches, *arguments, **options):
    status = fit(recipe, batches, *arguments, **options)
    kept = {"weights": recipe.generator.state_dict() | recipe.critics.state_dict(), "pixels": batches[0].pixels}
    torch.save(kept, folder / f"{recipe.accelerator.process_index}.pt")
    return status


run.fit = fit_and_keep
job = Job(pictures, *configure(None, "tiny", None, None, {"adversarial": "0.1"}), minutes=0.03)
run.start(folder / "run", job, run.Machine("cpu"))
"""


def test_two_processes_learn_from_different_crops_and_hold_the_same_weights(pictures, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    launch += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    subprocess.run([*launch, tmp_path / "script.py", pictures, tmp_path], check=True, timeout=200)
    first, second = (torch.load(tmp_path / f"{rank}.pt") for rank in range(2))
    assert not torch.equal(first["pixels"], second["pixels"])
    torch.testing.assert_close(first["weights"], second["weights"], rtol=0, atol=0)
    checkpoint = Checkpoint.load(tmp_path / "run")
    assert checkpoint.steps > 1
    assert checkpoint.crops == 2 * 4 * checkpoint.steps
