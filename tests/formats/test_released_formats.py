"""Files as each released format wrote them. Add a pair for every new format, and never replace one.

They come from `secco train --preset tiny --steps 40`, stopped halfway, on the `pictures` fixture.
Format 2 adds `--set sharp=0.5`, and format 3 also `--model syformer`. `detector-3` has `--model detector`.
"""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import secco
from secco.bundle import Bundle
from secco.progress import unwatched
from secco.proof.record import Statement
from secco.studio.project.export import export
from secco.studio.project.library import Library
from secco.training import run
from secco.training.checkpoint import Checkpoint
from secco.training.graph import check_agreement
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


def test_a_detector_detects_and_loads_for_training(painting):
    bundle = Bundle.open(Path(__file__).parent / "detector-3" / "model.secco", detector=True)
    check_agreement(load_network(bundle).eval(), bundle.read("model.onnx"), bundle.card)
    assert secco.detect(painting(50, 70), model=bundle.path).shape == (50, 70)


@pytest.mark.parametrize("name", ["1", "2", "3", "detector-3"])
def test_a_checkpoint_resumes(name, pictures, tmp_path):
    checkpoint = Checkpoint.load(Path(__file__).parent / name)
    assert checkpoint.steps == 20
    replace(checkpoint, job=replace(checkpoint.job, data=pictures)).save(tmp_path)
    status = run.resume(tmp_path, run.Machine(workers=0))
    assert (status.steps, status.progress) == (40, 1)


def test_a_dossier_opens():
    """It is that of the `wall` fixture."""
    record = secco.read_dossier(Path(__file__).parent / "dossier-1")
    assert (record["statement"]["claim"], record["damage"]["pixels"]) == ("hypothesis", 600)


def test_a_studio_project_opens(tmp_path):
    """The `wall` fixture's picture: a polygon, restored; another polygon; and a third, undone."""
    shutil.copytree(Path(__file__).parent / "project-1", tmp_path, dirs_exist_ok=True)
    project = Library(tmp_path, tmp_path / "projects").open("wall.png", unwatched)
    state = project.state()
    assert (state["filled"], state["marked"], state["statement"]["author"]) == (600, 100, "Studio")
    export(project, tmp_path, "", Statement(), unwatched)
    assert "600 of 600" in secco.verify(*(tmp_path / f"wall{end}.png" for end in ("", "-restored", "-mask"))).message
    project.redo()
    assert project.state()["marked"] == 200
