"""Score `secco.detect` and a morphological baseline on simulated damage, on pictures that training held back.

The baseline takes the thresholds that give it the best F1 while it flags under 1% of the sound paintings, chosen on
these very cases, which favours it.
"""

import argparse
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

import secco
from secco.damage.read import read_mask
from secco.damage.wear import worn
from secco.scan import pictures_in, read_rgb
from secco.training import corpus

SIDE = 384


def hats(picture: NDArray) -> NDArray:
    """How much darker, and how much lighter, each pixel is than its surroundings: thin lines, then pale patches."""
    grey = cv2.GaussianBlur(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), (0, 0), 0.8)
    small, large = (cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)) for side in (9, 41))
    pale = cv2.cvtColor(picture, cv2.COLOR_RGB2HSV)[..., 1] < 90
    dark, light = (cv2.morphologyEx(grey, kind, small) for kind in (cv2.MORPH_BLACKHAT, cv2.MORPH_TOPHAT))
    return np.stack([dark, light, cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, large) * pale])


def morphological(responses: NDArray, thresholds: tuple[int, ...]) -> NDArray:
    marks = (responses > np.array(thresholds, np.uint8)[:, None, None]).any(0)
    return cv2.dilate(marks.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) > 0


def scores(found: list[NDArray], truths: list[NDArray], flagged: list[NDArray]) -> tuple[float, ...]:
    hits = sum(np.count_nonzero(a & b) for a, b in zip(found, truths, strict=True))
    claimed, real = (sum(map(np.count_nonzero, masks)) for masks in (found, truths))
    shares = [mask.mean() for mask in flagged]
    return 2 * hits / (claimed + real), hits / max(claimed, 1), hits / real, np.mean(shares), max(shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the training folder, with a subfolder `paintings`")
    parser.add_argument("--groups", type=Path)
    parser.add_argument("--masks", type=Path, help="real damage masks")
    options = parser.parse_args()
    _, held = corpus.split(corpus.survey(options.data, options.groups), 0.05)
    real = [read_mask(path) for path in pictures_in(options.masks)] if options.masks else []
    sound = [read_rgb(picture.path) for picture in held if picture.folder == "paintings"]
    rng, cases = np.random.default_rng(2027), []
    for picture in sound * 8:
        side = min(SIDE, *picture.shape[:2])
        top, left = (rng.integers(length - side + 1) for length in picture.shape[:2])
        cases.append(worn(picture[top : top + side, left : left + side], rng, real))
    images, truths = map(list, zip(*cases, strict=True))

    rows = {}
    for level in (0.25, 0.5, 0.75):
        found, flagged = ([secco.detect(each, sensitivity=level) for each in some] for some in (images, sound))
        rows[f"secco.detect, sensitivity {level}"] = scores(found, truths, flagged)
    responses, tried = [list(map(hats, some)) for some in (images, sound)], {}
    for thresholds in product((40, 70, 100, 255), (40, 70, 100, 255), (40, 70, 100, 130, 160)):
        found, flagged = ([morphological(each, thresholds) for each in some] for some in responses)
        tried[thresholds] = scores(found, truths, flagged)
    rows["Morphological, under 1% flagged"] = max(row for row in tried.values() if row[3] < 0.01)
    rows["Morphological, best F1"] = max(tried.values())

    print(f"{len(cases)} crops of {len(sound)} paintings, {np.mean([each.mean() for each in truths]):.1%} damaged")
    print(f"{'':34}   F1 precision recall  sound flagged: mean, worst")
    for name, (f1, precision, recall, mean, worst) in rows.items():
        print(f"{name:34} {f1:.2f} {precision:9.2f} {recall:6.2f} {mean:20.2%} {worst:6.2%}")


if __name__ == "__main__":
    main()
