import zipfile

import numpy as np
import pytest
import tifffile
from PIL import Image

import secco
from secco.engine.method import Method
from secco.progress import CancelledError, unwatched
from secco.proof.record import Statement, checksum
from secco.studio.project import tools
from secco.studio.project.export import export
from secco.studio.project.library import Library
from secco.studio.project.views import Views


@pytest.fixture
def opened(tmp_path):
    def open_(pixels):
        tifffile.imwrite(tmp_path / "wall.tif", pixels, photometric="rgb")
        return Library(tmp_path).open("wall.tif", unwatched)

    return open_


def brush(project, *points, width=20, erase=False):
    project.draw(tools.stroke(points, width, project.scan.shape), unwatched, erase=erase)


@pytest.mark.parametrize("render", ["mimetic", "hatched", "neutral"])
def test_a_stroke_in_a_large_picture_is_filled_as_restore_fills_it(render, opened, painting):
    project = opened(picture := painting(1700, 4000))
    brush(project, (3080, 1500), (3130, 1560))
    damage = project.layers.marks[:, :]
    project.restore(Method(render=render, seed=1), unwatched)
    assert np.array_equal(project.layers[:, :], secco.restore(picture, damage, render=render, seed=1))
    assert (project.state()["marked"], project.state()["filled"]) == (0, damage.sum())


def test_the_export_is_what_was_shown_at_full_depth_and_its_dossier_tells_each_way(opened, painting, on_disk, tmp_path):
    picture = np.dstack([painting(300, 400), np.full((300, 400), 200, np.uint8)]) * np.uint16(257) + 3
    project = opened(picture)
    brush(project, (60, 60), (280, 80), width=40)
    project.restore(Method(), unwatched)
    brush(project, (100, 20), (100, 200))
    project.restore(Method(render="neutral"), unwatched)
    brush(project, (200, 0), (200, 300), erase=True)
    brush(project, (350, 250))  # left unrestored
    (folder := tmp_path / "out").mkdir()
    export(project, folder, "", Statement(author="<b>"), unwatched)

    result, filled = tifffile.imread(folder / "wall-restored.tif"), np.array(Image.open(folder / "wall-mask.png")) > 0
    assert np.array_equal(result, project.layers[:, :])
    assert np.array_equal(result[~filled], picture[~filled]) and np.array_equal(result[..., 3], picture[..., 3])
    assert not filled[:, 195:205].any() and not filled[250, 350] and (result != picture).any(2)[filled].mean() > 0.99
    zipfile.ZipFile(folder / "wall-dossier.zip").extractall(folder / "dossier")
    record = secco.read_dossier(folder / "dossier")
    assert [fill["options"]["render"] for fill in record["fills"]] == ["mimetic", "neutral"]
    assert sum(fill["pixels"] for fill in record["fills"]) == record["damage"]["pixels"] == filled.sum()
    assert record["largest_losses"][0]["paint_from"] and record["statement"]["author"] == "<b>"


def test_transparency_is_filled_as_the_command_fills_it(painting, tmp_path):
    picture = np.dstack([painting(300, 320), np.full((300, 320), 255, np.uint8)])
    picture[240:270, 230:280, 3] = np.arange(50)
    Image.fromarray(picture).save(tmp_path / "wall.png")
    project = Library(tmp_path).open("wall.png", unwatched)
    project.mark_transparency(unwatched)
    project.restore(Method(), unwatched, opaque=True)
    assert np.array_equal(project.layers[:, :], Image.open(secco.restore_file(tmp_path / "wall.png").output))
    assert (project.layers[:, :][..., 3] == 255).all()


def test_a_cancel_that_comes_after_a_step_is_saved_leaves_the_views_whole(opened, painting, tmp_path):
    def cancel(stage, done, total):
        if stage == "preparing":
            seen.append(done)
            raise CancelledError

    project, seen = opened(painting(600, 600)), []
    project.draw(tools.stroke([(10, 10), (590, 590)], 9, (600, 600)), cancel, erase=False)
    fresh = Views(project.layers, tmp_path, unwatched)
    assert np.array_equal(*(each.tile(project.layers, "after", 2, 0, 0) for each in (project.views, fresh)))
    assert len(seen) > 3 and project.state()["revision"] == 1


def test_a_variant_replaces_the_last_fill(opened, painting):
    project = opened(picture := painting(128, 128))
    brush(project, (40, 40), (80, 80), width=30)
    damage = project.layers.marks[:, :]
    project.restore(Method(), unwatched)
    project.restore(Method(seed=1), unwatched, again=True)
    assert np.array_equal(project.layers[:, :], secco.restore(picture, damage, seed=1))
    project.undo()
    assert np.array_equal(project.layers[:, :], picture) and np.array_equal(project.layers.marks[:, :], damage)


def test_views_that_follow_the_edits_equal_views_made_anew(opened, painting, tmp_path):
    project = opened(painting(601, 1111))
    brush(project, (10, 590), (1105, 300), width=1)
    project.restore(Method(render="neutral"), unwatched)
    brush(project, (500, 250), (530, 270))
    brush(project, (900, 100))
    project.undo()
    fresh = Views(project.layers, tmp_path, unwatched)
    for level in range(len(fresh.shapes)):
        mine, theirs = (each.tile(project.layers, "outlined", level, 0, 0) for each in (project.views, fresh))
        assert np.array_equal(mine, theirs)
        assert not np.array_equal(mine, fresh.tile(project.layers, "after", level, 0, 0)), "a hairline shows"


def test_growing_and_shrinking_cross_tiles(opened, painting):
    project = opened(painting(400, 400))
    project.draw(tools.polygon([(200, 200), (255, 200), (255, 255), (200, 255)], (400, 400)), unwatched, erase=False)
    square = project.layers.marks[:, :]
    project.grow(5, unwatched)
    assert np.flatnonzero(project.layers.marks[:, :][220])[[0, -1]].tolist() == [195, 259]
    project.grow(-5, unwatched)
    assert square.sum() == 55**2 and np.array_equal(project.layers.marks[:, :], square)


@pytest.mark.parametrize("points", [[(0, 0), (9, 9), (0, 9), (9, 0)], [(1, 1), (5, 5), (9, 9)], [(-9, -9)] * 3])
def test_any_polygon_is_taken(points):
    area = tools.polygon(points, (20, 20))
    assert (area.part(np.s_[0:20, 0:20]).sum() > 30) == (len(points) == 4)


def test_the_wand_takes_a_long_loss_whole_and_not_its_twin():
    picture = np.random.default_rng(0).integers(60, 70, (200, 900, 3), dtype=np.uint8)
    picture[50:70, 20:880] = picture[120:140, 20:880] = (230, 225, 210)
    picture[58:62, 400:404] = 0
    chosen = tools.wand(picture, lambda samples: samples, (30, 60), 10).part(np.s_[0:200, 0:900])
    assert not tools.wand(picture, lambda samples: samples, (30, -0.5), 10).tiles
    assert chosen[50:70, 22:878].all() and not chosen[72:].any() and not chosen[:48].any()


def test_work_follows_a_moved_picture_and_never_lands_on_a_changed_one(opened, painting, tmp_path):
    project = opened(painting(64, 64))
    brush(project, (30, 30))
    project.restore(Method(render="neutral"), unwatched)
    (tmp_path / "wall.tif").rename(tmp_path / "moved.tif")
    assert opened(painting(64, 64, seed=1)).state()["filled"] == 0
    export(project, tmp_path, "", Statement(), unwatched)
    assert secco.verify(*(tmp_path / name for name in ("moved.tif", "wall-restored.tif", "wall-mask.png")))
    zipfile.ZipFile(tmp_path / "wall-dossier.zip").extractall(tmp_path / "dossier")
    assert secco.read_dossier(tmp_path / "dossier")["picture"]["sha256"] == checksum(tmp_path / "moved.tif")
    project.history.close()
    assert Library(tmp_path).open("moved.tif", unwatched).state()["filled"] > 300
