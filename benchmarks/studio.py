"""Time the studio in Chromium, on made-up 16-bit scans: opening one, and a stroke from release to its fill on screen.

The strokes are 32 by about 150 pixels, drawn at 100%. Run on an idle machine.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import tifffile
from playwright.sync_api import Page, sync_playwright
from processes import studio
from size import paint

SETTLED = """() => new Promise((done) => {
  const check = () => (document.body.ariaBusy === "false" ? requestAnimationFrame(done) : setTimeout(check, 4));
  check();
})"""


def strokes(page: Page) -> list[float]:
    page.check("#automatic")
    page.keyboard.press("1")
    seconds = []
    for x, y in ((x, y) for y in (200, 350, 500) for x in (200, 450, 700)):
        page.wait_for_timeout(1000)
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + 140, y + 50, steps=10)
        start = time.perf_counter()
        page.mouse.up()
        page.evaluate(SETTLED)
        seconds.append(time.perf_counter() - start)
    assert "marked" not in page.inner_text("#counts") and "filled" in page.inner_text("#counts")
    return seconds


def measure(scan: Path, page: Page) -> str:
    with studio(scan) as (address, server):
        start = time.perf_counter()
        page.goto(address)
        page.wait_for_selector("#welcome", state="hidden", timeout=0)
        opening, seconds = time.perf_counter() - start, strokes(page)
        memory = psutil.Process(server).memory_info().rss / 2**20
    return f"open {opening:.1f} s; stroke {statistics.median(seconds):.2f} s, worst {max(seconds):.2f}; {memory:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megapixels", type=float, nargs="*", default=[1, 100, 1000])
    parser.add_argument("--folder", type=Path, help="where the files lie meanwhile")
    options = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for megapixels in options.megapixels:
            with tempfile.TemporaryDirectory(dir=options.folder) as folder:
                scan, side = Path(folder, "scan.tif"), round(1000 * megapixels**0.5)
                tifffile.imwrite(
                    scan, paint(side), shape=(side, side, 3), dtype=np.uint16, rowsperstrip=16, bigtiff=True
                )
                print(f"{megapixels:g} MP: {measure(scan, browser.new_page())}", flush=True)


if __name__ == "__main__":
    main()
