"""Large pictures, and what happens when work on one is cut off."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest
import tifffile
from PIL import Image

import secco
from secco.damage.simulate import simulate
from secco.engine.plan import Survey, plan
from secco.inpainter import OnnxInpainter


@pytest.fixture
def scan(painting, tmp_path):
    """Large enough for sheets."""
    picture, damage = painting(1203, 1701).astype(np.uint16) * 257, np.zeros((1203, 1701), bool)
    damage[:400, :400] = simulate("cracks", (400, 400), 0.01, np.random.default_rng(0))
    damage[700:730, 1600:1640] = damage[900:1000, 300:420] = damage[-1, -5:] = True
    tifffile.imwrite(tmp_path / "wall.tif", np.where(damage[..., None], 65535, picture))
    Image.fromarray(damage).save(tmp_path / "mask.png")
    return picture, damage


def test_a_picture_on_disk_is_filled_as_one_in_memory(scan, on_disk, tmp_path):
    picture, damage = scan
    assert {window.tiles is None for window in plan(Survey.of(damage), 768, 128)} == {True, False}
    result = tifffile.imread(secco.restore_file(tmp_path / "wall.tif", tmp_path / "mask.png").output)
    assert np.array_equal(result, secco.restore(picture, damage))
    assert np.abs(result.astype(int) - picture)[:400, :400][damage[:400, :400]].mean() < 12 * 257


KILLED = """
import os, signal, sys
from secco import raster
from secco.engine import files, method, order
raster.IN_MEMORY, method.LONG = 0, 0
def watch(stage, done, total):
    if (stage, done) == (sys.argv[1], 2):
        os.kill(os.getpid(), signal.SIGKILL)
files.carry_out(order.Order(*map(files.Path, sys.argv[2:]), method=method.Method(quality="fast")), watch)
"""


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="elsewhere a draft has a name")
@pytest.mark.parametrize("stage", ["filling", "writing"])
def test_a_killed_job_leaves_nothing_and_resumes(scan, stage, cache, monkeypatch, tmp_path):
    paths = [tmp_path / name for name in ("wall.tif", "mask.png", "out.tif")]
    assert subprocess.run([sys.executable, "-c", KILLED, stage, *paths]).returncode == -signal.SIGKILL
    assert set(tmp_path.iterdir()) == set(paths[:2])
    expected, calls, fill = secco.restore(*scan, quality="fast"), [], OnnxInpainter.__call__
    monkeypatch.setattr("secco.engine.method.LONG", 0)
    monkeypatch.setattr(OnnxInpainter, "__call__", lambda *given: calls.append(1) or fill(*given))

    secco.restore_file(*paths, quality="fast")

    assert len(calls) == (len(plan(Survey.of(scan[1]), 768, 128)) - 2 if stage == "filling" else 0)
    assert np.array_equal(tifffile.imread(paths[2]), expected)
    assert not list(cache.iterdir())


def test_a_journal_serves_only_its_own_job(wall, cache, monkeypatch, tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    monkeypatch.setattr("secco.engine.method.LONG", 0)
    with pytest.raises(KeyboardInterrupt):
        secco.restore_file(*wall, seed=1, progress=interrupt)
    assert len(list(cache.iterdir())) == 1
    expected = secco.restore(Image.open(wall[0]), Image.open(wall[1]))
    assert np.array_equal(Image.open(secco.restore_file(*wall).output), expected)
