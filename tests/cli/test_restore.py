import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import secco


def read(path):
    return np.array(Image.open(path))


def test_the_command_and_the_library_agree(cli, wall):
    image, mask = wall
    status, said = cli("restore", image, "--mask", mask, "--seed", 3)
    assert status == 0
    assert said.endswith("restored.png: filled 9.52% of the picture (mask.png read as brightness above 127 of 255)\n")
    assert np.array_equal(read(image.with_name("wall-restored.png")), secco.restore(read(image), read(mask), seed=3))


def test_nothing_is_overwritten_unasked_and_inputs_never(cli, wall, tmp_path):
    image, mask = wall
    (tmp_path / "old.png").write_bytes(b"old")
    (tmp_path / "link.png").symlink_to(image)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert cli("restore", image, "--mask", mask, "-o", tmp_path / "old.png")[0] == 1
    for target in (image, mask, tmp_path / "link.png", tmp_path):
        status, said = cli("restore", image, "--mask", mask, "-o", target, "--overwrite")
        assert status == 1
        assert "never overwritten" in said
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert cli("restore", image, "--mask", mask, "-o", tmp_path / "old.png", "--overwrite")[0] == 0
    assert read(tmp_path / "old.png").shape == (70, 90, 3)


@pytest.mark.parametrize("name", ["out.jpg", "out.avif"])
def test_lossy_output_says_that_it_re_encodes(cli, wall, name, tmp_path):
    status, said = cli("restore", wall[0], "--mask", wall[1], "-o", tmp_path / name)
    assert status == 0
    assert "re-encodes every pixel" in said
    assert np.abs(read(tmp_path / name).astype(int) - read(wall[0]))[~read(wall[1])].mean() < 4


def test_transparency_serves_as_the_mask(cli, wall, tmp_path):
    image, damage = read(wall[0]), read(wall[1])
    Image.fromarray(np.dstack([image, ~damage * np.uint8(255)])).save(tmp_path / "cut.png")
    assert cli("restore", tmp_path / "cut.png", "-o", tmp_path / "out.png")[0] == 0
    assert np.array_equal(read(tmp_path / "out.png"), Image.fromarray(secco.restore(image, damage)).convert("RGBA"))
    assert "--mask" in cli("restore", wall[0])[1]


@pytest.mark.parametrize(("fill", "notice"), [(False, "marks no damage"), (True, "--invert-mask")])
def test_a_suspicious_mask_gets_a_notice(cli, wall, fill, notice):
    Image.fromarray(~read(wall[1]) & fill).save(wall[1])
    status, said = cli("restore", wall[0], "--mask", wall[1], "--quality", "fast")
    assert status == 0
    assert notice in said


def test_a_full_disk_leaves_nothing_behind(wall, tmp_path):
    resource = pytest.importorskip("resource")
    command = [sys.executable, "-m", "secco", "restore", wall[0], "--mask", wall[1], "--quality", "fast"]
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))  # noqa: E731
    run = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit)
    assert run.returncode == 1
    assert "cannot be written" in run.stderr
    assert sorted(tmp_path.iterdir()) == sorted(wall)


def test_the_demo_needs_no_training_library(tmp_path):
    blocked = "import sys; sys.modules.update(dict.fromkeys(['torch', 'onnx', 'timm', 'safetensors']))"
    program = [sys.executable, "-c", f"{blocked}; from secco.cli.main import main; main()"]
    subprocess.run([*program, "demo"], cwd=tmp_path, check=True)
    before, after = np.hsplit(read(tmp_path / "secco-demo.png"), 2)
    assert 0.02 < (before != after).any(2).mean() < 0.4
    run = subprocess.run([*program, "train", "data", "-o", "run"], capture_output=True, text=True)
    assert run.returncode == 1
    assert 'pip install ".[train]"' in run.stderr


def test_help_loads_no_numerical_library():
    code = "import sys, secco.cli.main; assert not {'numpy', 'torch', 'onnxruntime', 'cv2'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_variants_are_distinct_and_each_is_the_fill_of_its_seed(cli, wall, tmp_path):
    image, mask = wall
    assert cli("restore", image, "--mask", mask, "--variants", 3, "--seed", 5)[0] == 0
    assert not (tmp_path / "wall-restored.png").exists()
    fills = [read(tmp_path / f"wall-restored-{number}.png") for number in (1, 2, 3)]
    assert np.array_equal(fills[2], secco.restore(read(image), read(mask), seed=7))
    for one, other in combinations(fills, 2):
        assert np.abs(one.astype(int) - other)[read(mask)].mean() > 2


def test_variants_of_a_fill_that_ignores_the_seed_are_refused(cli, wall):
    model = Path(__file__).parents[1] / "formats" / "1" / "model.secco"
    status, said = cli("restore", wall[0], "--mask", wall[1], "--model", model, "--quality", "fast", "--variants", 2)
    assert status == 1
    assert "one fill whatever the seed" in " ".join(said.split())


def test_a_refusal_is_one_line_even_while_the_synthesis_loads(wall, tmp_path):
    Image.new("L", (9, 9)).save(tmp_path / "small.png")
    command = [sys.executable, "-m", "secco", "restore", wall[0], "--mask", tmp_path / "small.png"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1
