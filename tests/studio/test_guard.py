import pytest
from fastapi.testclient import TestClient

from secco.bundle import shipped
from secco.studio.project.library import Library
from secco.studio.server import guard
from secco.studio.server.app import create_app

TOKEN = "0123456789abcdef"


def test_other_sites_are_refused(client):
    for headers in (
        {"Host": "example.invalid"},
        {"Host": "localhost.example.invalid"},
        {"Host": "["},
        {"Origin": "http://example.invalid"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert client.get("/api/studio/files", headers=headers).status_code == 403
    for headers in ({"Origin": "http://localhost"}, {"Host": "127.0.0.1:8080"}, {"Host": "[::1]:8080"}):
        assert client.get("/api/studio/files", headers=headers).status_code == 200
    assert "frame-ancestors 'none'" in client.get("/").headers["content-security-policy"]


def test_a_token_guards_every_call(tmp_path):
    client = TestClient(create_app(Library(tmp_path), shipped(), TOKEN), "http://studio.invalid")
    for path in ("/", "/?token=wrong", "/openapi.json", "/api/models", f"/api/models?token={TOKEN}"):
        assert client.get(path, headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert client.get("/api/models", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
    assert TOKEN not in str(client.get(f"/?token={TOKEN}").url)
    assert client.get("/api/models").status_code == 200


@pytest.mark.parametrize(("options", "words"), [(["--host", "0.0.0.0"], "--token"), (["--token", "short"], "16 or")])
def test_it_does_not_start_unguarded(options, words, cli, monkeypatch, tmp_path):
    monkeypatch.setattr("socket.create_server", None)
    status, printed = cli("studio", tmp_path, *options)
    assert status == 1 and words in printed


def test_uploads_are_bounded(client, monkeypatch):
    monkeypatch.setitem(guard.LIMITS, "/api/v1/inpaint", guard.MEGABYTE)
    answer = client.post("/api/v1/inpaint", json={"image": "A" * guard.MEGABYTE, "mask": ""})
    assert answer.status_code == 413 and "1 MB" in answer.json()["detail"]
    assert client.post("/api/v1/inpaint", content=iter([b" " * guard.MEGABYTE] * 2)).status_code == 413


def test_nothing_outside_the_folder_is_read(wall, tmp_path):
    (folder := tmp_path / "given").mkdir()
    (folder / "link.png").symlink_to(wall[0])
    (folder / "up").symlink_to(tmp_path)
    (folder / "own.png").write_bytes(wall[0].read_bytes())
    client = TestClient(create_app(Library(folder), shipped()), "http://localhost")
    listing = client.get("/api/studio/files").json()
    assert (listing["pictures"], listing["folders"]) == (["own.png"], [])
    for path in ("../wall.png", str(wall[0]), "link.png", "up/wall.png", ".uploads/../../../wall.png", "\0", "a" * 999):
        assert client.get("/api/studio/thumbnail", params={"path": path}).status_code == 404
        assert client.post("/api/studio/projects?wait=30", json={"path": path}).json()["status"] == 404
    assert client.get("/api/studio/files?folder=..").status_code == 404
    assert client.delete("/api/studio/uploads?path=own.png").status_code == 400
    assert client.get("/api/studio/thumbnail?path=own.png").status_code == 200


def test_given_one_picture_it_offers_no_other(wall):
    client = TestClient(create_app(Library(wall[0]), shipped()), "http://localhost")
    assert client.get("/api/studio/files").json()["pictures"] == ["wall.png"]
    assert client.get("/api/studio/thumbnail?path=mask.png").status_code == 404
