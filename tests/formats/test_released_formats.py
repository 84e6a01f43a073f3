"""Files as each released format wrote them. Add a pair for every new format, and never replace one.

They come from `secco train --preset tiny --steps 40`, stopped halfway, on the `pictures` fixture.
Format 2 adds `--set sharp=0.5`, and format 3 also `--model syformer`.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import secco
from secco.bundle import Bundle
from secco.training import run
from secco.training.checkpoint import Checkpoint
from secco.training.export import check_agreement
from secco.training.weights import load_network


@pytest.fixture(params=["1", "2", "3"])
def folder(request):
    return Path(__file__).parent / request.param


def test_a_bundle_restores_and_loads_for_training(folder, painting):
    bundle = Bundle.open(folder / "model.secco")
    check_agreement(load_network(bundle).eval(), bundle.read("model.onnx"), bundle.card)
    picture, damage = painting(50, 70), np.eye(50, 70, dtype=bool)
    filled = secco.restore(picture, damage, model=bundle.path, quality="fast")
    assert np.abs(filled.astype(int) - picture)[damage].mean() < 25


def test_a_checkpoint_resumes(folder, pictures, tmp_path):
    checkpoint = Checkpoint.load(folder)
    assert checkpoint.steps == 20
    replace(checkpoint, job=replace(checkpoint.job, data=pictures)).save(tmp_path)
    status = run.resume(tmp_path, run.Machine(workers=0))
    assert (status.steps, status.progress) == (40, 1)


def test_a_dossier_opens():
    """It is that of the `wall` fixture."""
    record = secco.read_dossier(Path(__file__).parent / "dossier-1")
    assert (record["statement"]["claim"], record["damage"]["pixels"]) == ("hypothesis", 600)
