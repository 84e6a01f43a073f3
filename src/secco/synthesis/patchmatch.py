"""PatchMatch search and voting (Barnes et al. 2009), compiled by numba and cached.

Features are (H, W, CHANNELS) float32. A patch is named by its top-left corner. Target patches stand on
a grid, every STRIDE pixels; `offsets[i, j]` leads from the one in row i and column j to its source.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

PATCH = 8
STRIDE = 2
CHANNELS = 4
CELL = 4
"""The uses of source patches are counted in squares of this side."""
STRIP = 16
"""Grid rows searched in order. Strips see each other's last round only, so threads cannot change the result."""

Floats = NDArray[np.float32]
Integers = NDArray[np.int32]
Flags = NDArray[np.bool_]

compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@compiled
def _distance(
    target: Floats, source: Floats, heed: Floats, first: int, second: int, row_length: int, limit: float
) -> float:
    """Squared distance between the patches at two flat indices, weighted by `heed`, given up once it passes `limit`."""
    total = np.float32(0)
    for half in range(2):
        for k in range(PATCH * CHANNELS):
            for row in range(PATCH // 2):  # innermost, so that one vector sum serves all the rows
                down = np.uint64((2 * row + half) * row_length) + np.uint64(k)
                gap = target[np.uint64(first) + down] - source[np.uint64(second) + down]
                total += gap * gap * heed[np.uint64(first) + down]
        if total >= limit:
            break
    return float(total)


@compiled
def _random(state: int) -> int:
    return (state * 48271) % 2147483647


@compiled
def search(
    target: Floats,
    source: Floats,
    heed: Floats,
    usable: Flags,
    corners: Integers,
    prices: Floats,
    fares: Floats,
    active: Flags,
    before: Integers,
    offsets: Integers,
    costs: Floats,
    strips: Integers,
    reach: int,
    step: int,
) -> None:
    """One round over some strips: try the neighbours' offsets, one of `corners`, and jumps from `reach` down.

    Each row of `strips` is a first grid row and a seed. `step` is 1 or -1, the direction of the scan.
    A match costs its distance, times the price of its source's cell, raised by a fare per row and column between them.
    """
    height, width, _ = target.shape
    rows, columns = active.shape
    flat_target, flat_source, flat_heed = target.reshape(-1), source.reshape(-1), heed.reshape(-1)
    for first, seed in strips:
        last, state = min(first + STRIP, rows), int(seed)
        for i in range(first, last) if step > 0 else range(last - 1, first - 1, -1):
            for j in range(columns) if step > 0 else range(columns - 1, -1, -1):
                if not active[i, j]:
                    continue
                y, x = min(i * STRIDE, height - PATCH), min(j * STRIDE, width - PATCH)
                best, best_y, best_x, jump, attempt = 1e30, -1, -1, reach, 0
                while jump:
                    state = _random(state)
                    if attempt < 5:
                        a, b = i + (0, -1, 1, 0, 0)[attempt], j + (0, 0, 0, -1, 1)[attempt]
                        a, b = min(max(a, 0), rows - 1), min(max(b, 0), columns - 1)
                        known = offsets if first <= a < last else before
                        v, u = y + known[a, b, 0], x + known[a, b, 1]
                    elif attempt == 5:
                        v, u = corners[state % len(corners)]
                    else:
                        v = best_y + ((state & 0x7FFF) * (2 * jump + 1) >> 15) - jump
                        u = best_x + ((state >> 15 & 0x7FFF) * (2 * jump + 1) >> 15) - jump
                        jump //= 2
                    attempt += 1
                    inside = 0 <= v <= height - PATCH and 0 <= u <= width - PATCH
                    if inside and usable[v, u] and (v != best_y or u != best_x):
                        here, there = (y * width + x) * CHANNELS, (v * width + u) * CHANNELS
                        price = prices[v // CELL, u // CELL] * (1 + fares[0] * abs(v - y) + fares[1] * abs(u - x))
                        limit = best / price
                        cost = price * _distance(
                            flat_target, flat_source, flat_heed, here, there, width * CHANNELS, limit
                        )
                        if cost < best:
                            best, best_y, best_x = cost, v, u
                offsets[i, j, 0], offsets[i, j, 1], costs[i, j] = best_y - y, best_x - x, best


@compiled
def count_uses(active: Flags, offsets: Integers, rows: int, columns: int) -> Floats:
    """How many times over each cell of the source is copied."""
    uses = np.zeros((rows, columns), np.float32)
    for i, j in np.ndindex(active.shape):
        if active[i, j]:
            v, u = i * STRIDE + offsets[i, j, 0], j * STRIDE + offsets[i, j, 1]
            uses[min(v // CELL, rows - 1), min(u // CELL, columns - 1)] += (STRIDE / CELL) ** 2
    return uses


@compiled
def vote(
    target: Floats,
    source: Floats,
    intact: Flags,
    hole: Flags,
    offsets: Integers,
    weights: Floats,
    taper: Floats,
    top: int,
    bottom: int,
) -> None:
    """Set the hole's pixels in rows `top` to `bottom` to the weighted mean of the intact ones matched to them."""
    height, width, _ = target.shape
    rows, columns = weights.shape
    for y in range(top, bottom):
        for x in range(width):
            if not hole[y, x]:
                continue
            red = green = blue = texture = total = 0.0
            for i in range(max(0, (y - PATCH) // STRIDE + 1), min(rows, y // STRIDE + 2)):
                down = y - min(i * STRIDE, height - PATCH)
                if not 0 <= down < PATCH:
                    continue
                for j in range(max(0, (x - PATCH) // STRIDE + 1), min(columns, x // STRIDE + 2)):
                    across = x - min(j * STRIDE, width - PATCH)
                    if not 0 <= across < PATCH:
                        continue
                    v, u = y + offsets[i, j, 0], x + offsets[i, j, 1]
                    if 0 <= v < height and 0 <= u < width and intact[v, u]:
                        weight = np.float64(weights[i, j]) * taper[down] * taper[across]
                        red += weight * source[v, u, 0]
                        green += weight * source[v, u, 1]
                        blue += weight * source[v, u, 2]
                        texture += weight * source[v, u, 3]
                        total += weight
            if total > 0:
                target[y, x, 0], target[y, x, 1] = red / total, green / total
                target[y, x, 2], target[y, x, 3] = blue / total, texture / total
