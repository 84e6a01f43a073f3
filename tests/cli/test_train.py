import json
import signal
import subprocess
import sys
import time
import zipfile

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import secco
from secco.bundle import Bundle
from secco.training.checkpoint import Checkpoint
from secco.training.weights import load_network

SECCO = [sys.executable, "-m", "secco"]
OPTIONS = ["--preset", "tiny", "--steps", "40", "--set", "adversarial=0.1", "--save-every", "0", "--device", "cpu"]


@pytest.fixture(scope="module")
def run(pictures, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    subprocess.run([*SECCO, "train", pictures, "-o", folder, *OPTIONS], check=True)
    return folder


def test_a_command_that_loads_pytorch_says_nothing_after_its_message(tmp_path):
    done = subprocess.run([*SECCO, "export", tmp_path, "-o", tmp_path / "a.secco"], capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert "no such checkpoint" in line


def test_a_run_leaves_curves_a_sheet_and_a_bundle_that_restores(run, painting):
    tags = EventAccumulator(str(run / "tensorboard")).Reload().Tags()
    assert {"loss/l1", "loss/critic", "loss/r1", "hole_psnr/wide", "hole_psnr/fine"} <= set(tags["scalars"])
    assert tags["images"] == ["samples"]
    assert (run / "samples.png").exists()
    (record,) = Bundle.open(run / "model.secco").card.training
    assert (record["data"], record["compute"]["steps"], record["compute"]["annealed"]) == ({".": 7}, 40, True)
    picture, damage = painting(50, 70), np.eye(50, 70, dtype=bool)
    filled = secco.restore(picture * ~damage[..., None], damage, model=run / "model.secco", quality="fast")
    assert np.abs(filled.astype(int) - picture)[damage].mean() < 25


def test_a_bundle_names_no_local_path(run, pictures):
    with zipfile.ZipFile(run / "model.secco") as archive:
        contents = archive.read("model.onnx") + archive.read("card.json")
    for trace in (str(pictures), "site-packages", "generator.py"):
        assert trace.encode() not in contents


def test_resuming_after_an_interrupt_and_a_kill_is_exact(run, pictures, tmp_path):
    def stop_after(steps, command, how):
        with subprocess.Popen(command) as process:
            while not (tmp_path / "checkpoint.pt").exists() or Checkpoint.load(tmp_path).steps < steps:
                assert process.poll() is None
                time.sleep(0.05)
            process.send_signal(how)
        assert Checkpoint.load(tmp_path).steps < 40
        return process.returncode

    resume = [*SECCO, "train", "-o", tmp_path, "--resume", "--save-every", "0", "--device", "cpu"]
    assert stop_after(3, [*SECCO, "train", pictures, "-o", tmp_path, *OPTIONS], signal.SIGINT) == 130
    assert stop_after(17, resume, signal.SIGKILL) == -signal.SIGKILL
    subprocess.run([*resume, "--workers", "1"], check=True)
    ours, theirs = Checkpoint.load(tmp_path).state, Checkpoint.load(run).state
    for part in ("generator", "average", "critics"):
        torch.testing.assert_close(ours[part], theirs[part], rtol=0, atol=0)


def test_training_continues_from_a_bundle_within_a_time_budget(cli, run, pictures, tmp_path):
    frozen = ["--set", "rate=0", "--set", "muon_rate=0", "--recipe", "tiny"]
    assert cli("train", pictures, "-o", tmp_path, "--from", run / "model.secco", "--minutes", 0.01, *frozen)[0] == 0
    first, second = Bundle.open(run / "model.secco"), Bundle.open(tmp_path / "model.secco")
    torch.testing.assert_close(load_network(second).state_dict(), load_network(first).state_dict())
    assert second.card.training[:-1] == first.card.training
    assert second.card.training[-1]["compute"]["annealed"]


def test_export_puts_the_terms_on_the_card(cli, run, tmp_path):
    (tmp_path / "terms.txt").write_text("\ufeff敦煌: CC0\r\n", encoding="utf-8")
    assert cli("export", run, "-o", tmp_path / "a.secco", "--terms", tmp_path / "terms.txt")[0] == 0
    with zipfile.ZipFile(tmp_path / "a.secco") as archive:
        assert json.loads(archive.read("card.json"))["training"][0]["terms"] == ["敦煌: CC0"]
    assert "--overwrite" in cli("export", run, "-o", tmp_path / "a.secco")[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("{data} -o {new} --steps 1 --resume", "no such checkpoint"),
        ("-o {new} --resume", "no such checkpoint"),
        ("{data} -o {new} --steps 1 --from {new}/a.secco", "no such model"),
        ("{data} -o {run} --steps 1", "already holds a run"),
        ("{data} -o {run} --steps 1 --resume", "other data or settings"),
        ("-o {run} --resume --minutes 5", "keeps its settings"),
        ("{data} -o {new}", "budget"),
        ("{new} -o {new} --steps 1", "no such folder"),
        ("{data} -o {new} --steps 1 --set colour=red", "Unknown setting 'colour'"),
        ("{data} -o {new} --steps 1 --set dim=wide", "Bad setting dim"),
        ("{data} -o {new} --steps 1 --set heads=7", "multiple of heads"),
        ("{data} -o {new} --steps 1 --set crops=100", "multiples of 128"),
        ("{data} -o {new} --steps 1 --model syformer --from hmat", "holds a hmat network"),
        ("{data} -o {new} --steps 1 --model syformer --recipe revised", "syformer has no recipe"),
        ("{data} -o {new} --steps 1 --model syformer --set routes=4,4", "routes needs 3 values"),
        ("{data} -o {new} --steps 1 --set structure=1", "Only SyFormer"),
        ("{data} -o {new} --steps 1 --from hmat --set depths=1,1,1,1,1", "do not fit"),
        ("{data} -o {new} --steps 1 --model detector --preset paper", "no preset 'paper'"),
        ("{data} -o {new} --steps 1 --model detector --teacher hmat", "takes no teacher"),
        ("{data} -o {new} --steps 1 --model detector --from hmat", "holds a hmat network, not detector"),
        ("{data} -o {new} --steps 1 --weight murals=2", "top-level folders"),
        ("{data} -o {new} --steps 1 --set perceptual=1 --loss-network {data}/0.png", "not VGG16"),
    ],
)
def test_mistakes_are_named_and_start_nothing(cli, run, pictures, tmp_path, arguments, cause):
    status, said = cli(
        "train", *(word.format(data=pictures, run=run, new=tmp_path / "new") for word in arguments.split())
    )
    assert status == 1
    assert cause in said
    assert not (tmp_path / "new").exists()


def test_a_detector_learns_and_serves_detect_alone(cli, pictures, wall, tmp_path):
    status, said = cli("train", pictures, "-o", tmp_path, "--model", "detector", "--preset", "tiny", "--steps", 900)
    assert status == 0 and "worn F1" in said
    model = tmp_path / "model.secco"
    (record,) = Bundle.open(model, detector=True).card.training
    assert record["validation_f1"]["worn"] > 0.25
    assert cli("detect", wall[0], "--model", model)[0] == 0
    assert "cannot fill it" in cli("restore", wall[0], "--mask", wall[1], "--model", model)[1]
    assert "cannot find it" in cli("detect", wall[0], "--model", "hmat", "--overwrite")[1]


def test_a_run_from_a_detector_needs_no_model_option(cli, pictures, tmp_path):
    status, said = cli("train", pictures, "-o", tmp_path, "--from", "detector", "--recipe", "tiny", "--steps", 1)
    assert status == 0 and "worn F1" in said
    *earlier, _ = Bundle.open(tmp_path / "model.secco", detector=True).card.training
    assert earlier == Bundle.open("detector", detector=True).card.training
