import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import secco


@pytest.fixture
def folder(wall, tmp_path):
    def make(name, files):
        for file in files:
            (tmp_path / name / file).parent.mkdir(parents=True, exist_ok=True)
            Image.open(wall[1] if "mask" in name + file else wall[0]).save(tmp_path / name / file)
        return tmp_path / name

    return make


def results(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.png") if path.is_file())


def test_a_run_pairs_by_name_and_carries_on(cli, folder, tmp_path):
    images = folder("images", ["[red]a.v2.png", "B.JPG", "broken.png", "lone.png", "twin.png", "twin.jpg", "._B.JPG"])
    masks = folder("masks", ["[red]a.v2.png", "b_mask.png", "broken.png", "twin.png", "spare.png"])
    (images / "broken.png").write_bytes(b"")
    (images / "notes.txt").touch()
    status, said = cli("restore", images, "--mask", masks, "-o", tmp_path / "out")
    assert status == 1
    assert results(tmp_path / "out") == ["B.png", "[red]a.v2.png"]
    for words in ("[red]a.v2.png: filled", "broken.png: not", "lone.png: has no mask", "twin.jpg: another", "4 of 6"):
        assert words in said
    assert "spare.png: is taken for a mask" in said
    assert "passed over notes.txt" in said


def test_one_mask_for_all_or_masks_beside(cli, folder, wall, tmp_path):
    images = folder("images", ["a.png", "a_mask.png", "east/b.png"])
    shapes = [{"label": "loss", "shape_type": "rectangle", "points": [[3, 3], [9, 9]]}]
    (images / "east" / "b.json").write_text(json.dumps({"shapes": shapes}))
    assert cli("restore", images)[0] == 0
    assert cli("restore", images, "--mask", wall[1], "-o", tmp_path / "out")[0] == 0
    assert results(tmp_path / "images-restored") == results(tmp_path / "out") == ["a.png", "east/b.png"]
    assert "never overwritten" in cli("restore", images, "-o", images, "--overwrite")[1]


def test_subfolders_are_mirrored_and_a_repeated_name_takes_no_flat_mask(cli, folder):
    images = folder("images", ["east/a.png", "west/a.png", "west/b.png"])
    masks = folder("images/masks", ["east/a.png", "a.png", "b.png"])
    for _ in range(2):
        status, said = cli("restore", images, "--mask", masks, "-o", images / "out", "--quality", "fast")
        assert (status, results(images / "out")) == (1, ["east/a.png", "west/b.png"])
        assert "1 of 3" in said
    assert f"passed over {Path('out', 'east')}" in cli("restore", images, "--mask", masks, "--render", "neutral")[1]


def test_a_rerun_skips_only_what_is_unchanged(cli, folder, painting, tmp_path):
    images, masks = (folder(name, [f"{letter}.png" for letter in "abcde"]) for name in ("images", "masks"))
    out = tmp_path / "out"

    def run(*more):
        status, said = cli("restore", images, "--mask", masks, "-o", out, "--quality", "fast", *more)
        return status, "".join(letter for letter in "abcde" if f"{letter}.png: filled" in said), said

    assert run()[:2] == (0, "abcde")
    assert run("--threads", 1)[:2] == (0, "")
    Image.fromarray(painting(70, 90, 1)).save(images / "a.png")
    Image.fromarray(np.eye(70, 90, dtype=bool)).save(masks / "b.png")
    (out / "c.png").unlink()
    assert run()[:2] == (0, "abc")
    assert run("--dossier", tmp_path / "papers")[:2] == (0, "abcde")
    assert run("--dossier", tmp_path / "papers")[:2] == (0, "")
    assert secco.read_dossier(tmp_path / "papers" / "a.png")["result"]["name"] == "a.png"
    (out / "d.png").write_bytes(b"retouched by hand")
    status, redone, said = run("--grow", 1)
    assert (status, redone, (out / "d.png").read_bytes()) == (1, "abce", b"retouched by hand")
    assert "d.png: already exists" in said
    assert run("--grow", 1, "--overwrite")[:2] == (0, "abcde")


def test_a_cluster_survives_the_loss_of_a_worker(cli, folder, wall, tmp_path):
    names = [f"{number:02}.png" for number in range(16)]
    images, out, notice = folder("images", names), tmp_path / "out", tmp_path / "scheduler.json"
    (images / "broken.png").write_bytes(b"")
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", notice]
    commands = [["scheduler", "--port", "0"], *[["worker", "--no-nanny", "--nthreads", "1"]] * 2]
    processes = [subprocess.Popen([sys.executable, "-m", "dask", *command, *common]) for command in commands]
    finished_at_kill = []

    def kill_midway():
        while len(results(out)) < 3 and processes[0].poll() is None:
            time.sleep(0.02)
        os.kill(processes[1].pid, signal.SIGKILL)
        finished_at_kill.append(len(results(out)))

    try:
        from distributed import Client

        with Client(scheduler_file=notice, timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
            address = client.scheduler.address
        threading.Thread(target=kill_midway, daemon=True).start()
        status, said = cli("restore", images, "--mask", wall[1], "-o", out, "--cluster", address)
    finally:
        for process in processes:
            process.kill()
            process.wait()

    assert finished_at_kill[0] < len(names)
    assert (status, results(out)) == (1, names)
    assert "1 of 17" in said
    expected = secco.restore(Image.open(wall[0]), Image.open(wall[1]))
    assert all(np.array_equal(Image.open(out / name), expected) for name in names)
