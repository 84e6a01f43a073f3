import sys

import cv2
import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

from secco.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """Keeps journals out of the user's own cache."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder / "secco" / "jobs"


@pytest.fixture
def on_disk(monkeypatch):
    """Makes every picture and mask count as large."""
    for module in ("secco.raster", "secco.scan.stored"):
        monkeypatch.setattr(f"{module}.IN_MEMORY", 0)


def paint(height, width, seed=0):
    """Patches of colour with a grain: enough for a network to learn from."""
    rng = np.random.default_rng(seed)
    patches = rng.uniform(30, 225, (height // 24 + 2, width // 24 + 2, 3))
    picture = cv2.resize(patches, (width, height), interpolation=cv2.INTER_NEAREST)
    return (picture + rng.normal(0, 3, picture.shape)).round().astype(np.uint8)


@pytest.fixture(scope="session")
def painting():
    return paint


@pytest.fixture
def wall(tmp_path):
    """A picture and its mask on disk."""
    damage = np.zeros((70, 90), bool)
    damage[20:40, 30:60] = True
    Image.fromarray(paint(70, 90)).save(tmp_path / "wall.png")
    Image.fromarray(damage).save(tmp_path / "mask.png")
    return tmp_path / "wall.png", tmp_path / "mask.png"


@pytest.fixture(scope="session")
def pictures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    for index in range(8):
        Image.fromarray(paint(80, 100, index)).save(folder / f"{index}.png")
    return folder


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run `secco` in this process, giving its exit status and all that it printed."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["secco", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def vgg(tmp_path_factory):
    """VGG16's layout with random weights, so that tests download nothing."""
    import timm
    import torch
    from safetensors.torch import save_file

    from secco.networks.vgg import VGG

    torch.manual_seed(0)
    weights = timm.create_model(VGG).state_dict()
    path = tmp_path_factory.mktemp("vgg") / "vgg16.safetensors"
    save_file({name: tensor for name, tensor in weights.items() if name.startswith("features")}, path)
    return path
