import io
import shutil
import zipfile
from urllib.parse import urlsplit

import numpy as np
import pytest
import tifffile
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import secco

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=quiet).new_page()
        page.set_default_timeout(120_000)
        expect.set_options(timeout=60_000)
        faults, hosts = [], set()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        yield page
        assert not faults and hosts <= {"127.0.0.1", None}


def counts(page):
    page.wait_for_selector("body[aria-busy=false]")
    return page.inner_text("#counts")


def drag(page, *points):
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*point, steps=3)
    page.mouse.up()


def seen(page, x, y):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return np.array(Image.open(io.BytesIO(page.screenshot())))[y, x, :3].astype(int)


def downloaded(page, button, folder, count=1):
    found = []
    page.on("download", lambda download: found.append(download))
    page.click(button)
    expect(page.locator("#message")).to_contain_text("downloads")
    while len(found) < count:
        page.wait_for_timeout(50)
    for each in found:
        each.save_as(folder / each.suggested_filename)


def test_from_opening_to_a_verified_export(page, serve, cli, tmp_path):
    picture = np.random.default_rng(0).integers(20000, 22000, (600, 800, 3), dtype=np.uint16)
    picture[285:315, 385:415] = 65000  # a loss, in the middle
    tifffile.imwrite(tmp_path / "wall.tif", picture)
    server, address = serve(tmp_path)
    page.goto(address)
    page.get_by_role("button", name="wall.tif").click()
    assert counts(page) == ""
    view = page.locator("#viewer").bounding_box()
    x, y = round(view["x"] + view["width"] / 2), round(view["y"] + view["height"] / 2)

    drag(page, (x - 30, y - 12), (x + 30, y - 12), (x + 30, y + 12), (x - 200, y + 12))
    painted = counts(page)
    page.keyboard.press("e")
    drag(page, (x - 150, y - 40), (x - 150, y + 60))
    marked = counts(page)
    assert "marked" in marked and marked != painted
    page.keyboard.press("Enter")
    assert (filled := counts(page)) == marked.replace("marked", "filled")
    assert np.abs(seen(page, x, y) - 82).max() < 25
    page.keyboard.down("c")
    page.wait_for_timeout(1000)
    assert seen(page, x, y).min() > 240
    page.keyboard.up("c")

    page.keyboard.press("Control+z")
    assert counts(page) == marked
    page.reload()
    expect(page.locator("#counts")).to_have_text(marked, use_inner_text=True)
    server.kill()
    server.wait()
    serve(tmp_path, urlsplit(address).port)
    page.keyboard.press("Control+Shift+z")
    assert counts(page) == filled

    page.click("#export")
    page.check("[name=dossier]")
    page.fill("[name=reasoning]", note := "<img src=x onerror=alert(1)> & é")
    downloaded(page, "#export-result", out := tmp_path / "out", 2)
    zipfile.ZipFile(out / "wall-dossier.zip").extractall(out)
    assert secco.read_dossier(out)["statement"]["reasoning"] == note
    assert cli("verify", tmp_path / "wall.tif", out / "wall-restored.tif", "--mask", out / "mask.png")[0] == 0
    assert tifffile.imread(out / "wall-restored.tif")[285:315, 385:415].max() < 30000


def test_uploads_masks_and_the_other_tools(page, serve, wall, tmp_path):
    (folder := tmp_path / "empty").mkdir()
    page.goto(serve(folder)[1])
    counts(page)
    name = "<img src=x onerror=throw(1)> #1%.png"
    page.set_input_files("#upload", {"name": name, "mimeType": "image/png", "buffer": wall[0].read_bytes()})
    expect(page.locator("#name")).to_have_text(name)

    Image.open(wall[1]).resize((180, 140)).save(tmp_path / "large.png")
    page.click("#import")
    page.set_input_files("[name=mask]", tmp_path / "large.png")
    page.click("#import-form .primary")
    expect(page.locator("#import-form .fault")).to_contain_text("Tick “Scale to the picture”")
    page.check("[name=resize_mask]")
    page.click("#import-form .primary")
    assert counts(page).startswith("600 pixels marked")
    page.keyboard.press("Enter")
    assert counts(page).startswith("600 pixels filled")
    page.keyboard.press("Control+z")
    page.click("#export")
    downloaded(page, "#export-mask", tmp_path / "out")
    (exported,) = (tmp_path / "out").iterdir()
    assert np.array_equal(np.array(Image.open(exported)) > 0, Image.open(wall[1]))

    page.keyboard.press("Delete")
    assert counts(page) == "Saved"
    page.keyboard.press("p")
    for corner in ((400, 200), (600, 200), (500, 400)):
        page.mouse.click(*corner)
    page.mouse.dblclick(400, 200)
    triangle = counts(page)
    page.keyboard.press("w")
    page.mouse.click(700, 500)
    assert len({"Saved", triangle, counts(page)}) == 3
    page.keyboard.press("Enter")
    for key in ("v", "v", "Shift+V"):
        page.keyboard.press(key)
    assert "marked" not in counts(page) and page.inner_text("#variant") == "Variant 2"
    page.reload()
    expect(page.locator("#name")).to_have_text(name)


def test_a_transparent_hole_is_filled(page, serve, wall, tmp_path):
    Image.fromarray(np.dstack([Image.open(wall[0]), ~np.array(Image.open(wall[1])) * np.uint8(255)])).save(wall[0])
    page.goto(serve(wall[0])[1])
    page.click("#mark-transparency")
    assert counts(page).startswith("600 pixels marked")
    page.click("#restore")
    assert counts(page).startswith("600 pixels filled")
    page.click("#export")
    downloaded(page, "#export-result", tmp_path / "out")
    assert Image.open(tmp_path / "out" / "wall-restored.png").getchannel("A").getextrema() == (255, 255)


def test_input_never_lands_on_another_picture(page, serve, wall):
    page.goto(serve(wall[0].parent)[1] + "#wall.png")
    expect(page.locator("#name")).to_have_text("wall.png")
    drag(page, (500, 300), (520, 300))
    counts(page)
    page.click("#export")
    paste = """(bytes) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([new Uint8Array(bytes)], "pasted.png"));
      document.activeElement.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    }"""
    page.evaluate(paste, list(wall[1].read_bytes()))
    assert counts(page) and page.inner_text("#name") == "wall.png"
    page.keyboard.press("Escape")

    held = []
    page.route("**/uploads", lambda route: held.append(route))
    page.evaluate(paste, list(wall[1].read_bytes()))
    drag(page, (500, 400), (520, 400))
    held[0].continue_()
    assert counts(page) == "" and page.inner_text("#name") == "pasted.png"
