import numpy as np

from secco.training import structure


def two_fields(side):
    fields = np.where(np.arange(side)[:, None] + np.arange(side) < side, 70.0, 180.0)[..., None] + [0, 20, -20]
    return fields, (fields + np.random.default_rng(0).normal(0, 12, fields.shape)).round().astype(np.uint8)


def test_texture_goes_and_the_edge_stays():
    fields, picture = two_fields(96)
    assert np.abs(structure.structure_of(picture) - fields).mean() < np.abs(picture - fields).mean() / 3
    assert structure.structure_of(picture, 2).shape == (48, 48, 3)


def test_the_sweeps_come_close_to_solving_the_system():
    _, picture = two_fields(32)
    smooth = image = picture / np.float32(255)
    index = np.arange(32 * 32).reshape(32, 32)
    for sigma in (3, 1.5, 0.75):
        down, across = structure.ties(smooth, sigma)
        weights = np.zeros((32 * 32,) * 2)
        weights[index[:-1], index[1:]], weights[index[:, :-1], index[:, 1:]] = down[:-1], across[:, :-1]
        weights += weights.T
        system = np.diag(1 + weights.sum(1)) - weights
        smooth = np.linalg.solve(system, image.reshape(-1, 3)).reshape(image.shape).astype(np.float32)
    assert np.abs(structure.structure_of(picture) - 255 * smooth).mean() < 2.5
