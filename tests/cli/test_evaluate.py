import json
import shutil

import pytest
import timm
import torch
from PIL import Image
from safetensors.torch import save_file

from secco.evaluation.learned import INCEPTION

PLAIN = ("--size", 64, "--no-lpips", "--no-fid")


def rows(folder):
    return json.loads((folder / "scores.json").read_text())["rows"]


def test_models_and_baselines_get_every_score_and_a_report(cli, pictures, vgg, tmp_path):
    torch.manual_seed(0)
    save_file(timm.create_model(INCEPTION).state_dict(), tmp_path / "inception.safetensors")
    networks = "--vgg", vgg, "--inception", tmp_path / "inception.safetensors"
    compared = "--model", "hmat", "--quality", "fast", "--baseline", "ns", "--baseline", "biharmonic"
    status, printed = cli(
        "evaluate", pictures, "-o", tmp_path / "out", "--size", 64, "--limit", 3, *networks, *compared
    )
    assert status == 0, printed
    assert "torchvision's weights" in printed
    assert [(row["band"], row["method"], row["count"], row["altered"]) for row in rows(tmp_path / "out")] == [
        (band, method, 3, 0) for band in ("20-30", "40-50") for method in ("hmat fast", "ns", "biharmonic")
    ]
    first, second, *_ = rows(tmp_path / "out")
    assert first["means"].keys() == {"psnr", "hole_psnr", "ssim", "l1", "detail", "lpips", "fid"}
    gap = second["means"]["psnr"]["value"] - first["means"]["psnr"]["value"]
    assert second["minus_first"]["psnr"]["value"] == pytest.approx(gap)
    assert len(list(tmp_path.glob("out/masks/*/*.png"))) == 6
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert (page.count("data:image/svg"), page.count("data:image/webp")) == (7, 6 * 5)


def test_another_tool_run_on_the_prepared_inputs_scores_as_it_does_inside(cli, pictures, tmp_path):
    options = (*PLAIN, "--limit", 2, "--coverage", "20-30")
    assert cli("evaluate", pictures, "-o", tmp_path / "in", *options, "--prepare")[0] == 0
    theirs = tmp_path / "<b>$x_$ theirs"
    assert cli("restore", tmp_path / "in/images/20-30", "--mask", tmp_path / "in/masks/20-30", "-o", theirs)[0] == 0
    compared = "--model", "hmat", "--quality", "best", "--results", theirs
    assert cli("evaluate", pictures, "-o", tmp_path / "out", *options, *compared)[0] == 0
    inside, outside = rows(tmp_path / "out")
    assert inside["scores"] == outside["scores"]
    assert "<b>" not in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")

    _, printed = cli("evaluate", pictures, "-o", tmp_path / "other", *options, "--damage", "boxes", "--results", theirs)
    assert "2 of 2 results differ outside the mask" in printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--coverage", "0.2-0.3"), "whole percentages"),
        (("--masks", "few"), "has no mask in few"),
        (("--results", "few"), "has no 20-30/0.png"),
        (("--results", "few", "--coverage", "20-30", "--limit", 8), "has no 1.png"),
        (("--baseline", "ns", "--baseline", "ns"), "named twice"),
        (("-o", "few"), "is not empty"),
        (("-o", "data/report"), "would mix with the inputs"),
    ],
)
def test_bad_input_is_refused_in_one_line(cli, pictures, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(pictures, "data")
    (tmp_path / "few").mkdir()
    Image.new("L", (100, 80)).save("few/0.png")
    status, printed = cli("evaluate", "data", *PLAIN, *options)
    assert (status, printed.count("\n")) == (1, 1)
    assert message in printed
