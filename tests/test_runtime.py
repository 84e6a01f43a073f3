import shutil

import numpy as np
import onnxruntime
import pytest

import secco
from secco.bundle import Bundle, shipped
from secco.runtime import CUDA, session_of

HAS_CUDA = CUDA in onnxruntime.get_available_providers()


@pytest.mark.skipif(HAS_CUDA, reason="needs the CPU build of ONNX Runtime")
@pytest.mark.parametrize("command", ["restore", "studio"])
def test_cuda_is_refused_once_with_the_way_to_get_it(command, cli, wall):
    status, said = cli(command, wall[0].parent, "--device", "cuda")
    assert status == 1 and said.count("no CUDA provider") == 1 and "onnxruntime-gpu" in said


@pytest.mark.skipif(HAS_CUDA, reason="needs the CPU build of ONNX Runtime")
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_provider_that_fails_to_start_is_not_replaced_by_the_cpu(monkeypatch, wall):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA])
    with pytest.raises(secco.SeccoError, match="could not start CUDA"):
        secco.restore_file(*wall, device="cuda")
    assert not wall[0].with_stem("wall-restored").exists()


@pytest.mark.skipif(not HAS_CUDA, reason="needs onnxruntime-gpu")
@pytest.mark.parametrize("model", shipped())
def test_a_gpu_fills_as_the_cpu_does(model, painting):
    picture, damage = painting(200, 300), np.zeros((200, 300), bool)
    damage[60:120, 80:200] = True
    cpu, gpu = (secco.restore(picture, damage, model=model, quality="fast", device=each) for each in ("cpu", "cuda"))
    assert np.abs(cpu.astype(int) - gpu)[damage].mean() < 1


def test_a_session_is_shared_until_its_bundle_is_replaced(tmp_path):
    def session():
        return session_of(Bundle.open(tmp_path / "mine.secco"), 1, "cpu")

    shutil.copy(shipped()["hmat"], tmp_path / "mine.secco")
    assert (first := session()) is session()
    shutil.copy(shipped()["syformer"], tmp_path / "mine.secco")
    assert session() is not first
