import base64
import io
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import psutil
import pytest
from PIL import Image

import secco
from secco.studio.server import jobs, restoring


def encoded(pixels, kind="PNG"):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind)
    return file.getvalue()


def text(data):
    return base64.b64encode(data).decode()


@pytest.fixture
def files(wall):
    return {"image": ("wall.png", wall[0].read_bytes()), "mask": ("mask.png", wall[1].read_bytes())}


def test_restore_answers_with_the_file_that_the_library_writes(client, files, wall):
    answer = client.post("/api/restore", files=files, data={"seed": 3, "grow": 2})
    assert answer.content == secco.restore_file(*wall, seed=3, grow=2).output.read_bytes()
    assert answer.headers["x-seed"] == "3" and "wall-restored.png" in answer.headers["content-disposition"]


def test_a_job_gives_a_result_and_a_dossier_until_it_is_deleted(client, files):
    data = {"dossier": True, "sources": ["a", "b"], "format": "tif"}
    report = client.post("/api/jobs?wait=60", files=files, data=data).json()
    assert (report["state"], report["files"]) == ("done", ["wall-dossier.zip", "wall-restored.tif"])
    assert report["result"]["coverage"] == pytest.approx(600 / 6300)
    archive = client.get(address := f"/api/jobs/{report['id']}/files/wall-dossier.zip").content
    assert "report.html" in zipfile.ZipFile(io.BytesIO(archive)).namelist()
    client.delete(f"/api/jobs/{report['id']}")
    assert client.get(address).status_code == 404


@pytest.mark.parametrize(
    ("change", "data", "status", "words"),
    [
        ({"image": ("../<b>.png", b"junk")}, {}, 400, "<b>.png: not a readable picture"),
        ({"mask": ("m.png", encoded(np.eye(35, 45, dtype=bool)))}, {}, 400, "Add resize_mask"),
        ({}, {"model": "src/secco/weights/hmat.secco"}, 400, "no such model"),
        ({}, {"qualty": "fast"}, 422, "qualty"),
    ],
)
def test_a_refusal_names_its_cause_and_no_folder(change, data, status, words, client, files):
    answer = client.post("/api/restore", files=files | change, data=data)
    assert answer.status_code == status and words in answer.json()["detail"] and "secco-job" not in answer.text


def test_the_queue_is_bounded_and_jobs_can_be_cancelled(client, files, monkeypatch):
    def endless(order, watch):
        while True:
            watch("filling", 1, 2)
            threading.Event().wait(0.01)

    monkeypatch.setattr(restoring, "carry_out", endless)
    monkeypatch.setattr(jobs, "QUEUE", 3)
    started = [client.post("/api/jobs", files=files).json()["id"] for _ in range(3)]
    refused = client.post("/api/jobs", files=files)
    assert refused.status_code == 429 and "retry-after" in refused.headers
    assert client.get(f"/api/jobs/{started[0]}?wait=0.2").json()["stage"] == "filling"
    client.delete(f"/api/jobs/{started[0]}")
    assert client.get(f"/api/jobs/{started[0]}?wait=10").json()["state"] == "cancelled"
    assert client.post("/api/jobs", files=files).status_code == 202


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
def test_iopaint_clients_work_unchanged(kind, client, painting):
    mask = np.full((70, 90, 4), (127, 127, 127, 255), np.uint8)
    mask[20:40, 30:60, :3] = 128
    image = encoded(painting(70, 90), kind)
    body = {"image": f"data:image/{kind.lower()};base64,{text(image)}", "mask": text(encoded(mask)), "ldm_steps": 20}
    answer = client.post("/api/v1/inpaint", json=body)
    result = Image.open(io.BytesIO(answer.content))
    assert (result.format, answer.headers["content-type"], answer.headers["x-seed"]) == (kind, Image.MIME[kind], "0")
    expected = secco.restore(np.array(Image.open(io.BytesIO(image))), mask[..., 0] > 127)
    assert np.abs(np.array(result) - expected.astype(int)).mean() <= (3 if kind == "JPEG" else 0)
    for fault in (text(encoded(mask[:35, :45])), "é", text(b"junk")):
        assert client.post("/api/v1/inpaint", json=body | {"mask": fault}).status_code == 400


def test_the_schema_documents_the_public_calls(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert {"/api/restore", "/api/jobs", "/api/jobs/{job}", "/api/v1/inpaint"} <= paths.keys()
    assert all(call["description"] for path in paths.values() for call in path.values())


def test_eight_clients_get_right_answers_and_memory_stays_flat(serve, painting, tmp_path):
    server, address = serve(tmp_path)
    damage = np.zeros((96, 128), bool)
    damage[30:60, 40:90] = True
    cases = [(picture := painting(96, 128, seed), secco.restore(picture, damage)) for seed in range(10)]

    def is_right(number):
        picture, expected = cases[number % len(cases)]
        files = {"image": encoded(picture), "mask": encoded(damage)}
        if number % 3:
            answer = client.post("api/restore", files=files)
        else:
            answer = client.post("api/v1/inpaint", json={name: text(data) for name, data in files.items()})
        return np.array_equal(Image.open(io.BytesIO(answer.content)), expected)

    process, held = psutil.Process(server.pid), []
    with httpx.Client(base_url=address, timeout=120, trust_env=False) as client, ThreadPoolExecutor(8) as pool:
        for numbers in (range(56), range(56, 200)):
            assert all(pool.map(is_right, numbers))
            held.append((process.memory_info().rss, process.num_fds()))
    assert held[1][0] - held[0][0] < 25e6 and held[1][1] - held[0][1] < 16
