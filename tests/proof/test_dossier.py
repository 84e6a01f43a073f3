import hashlib
import re

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

import secco
from secco import SeccoError


@pytest.mark.parametrize(("photometric", "bands", "infill"), [("rgb", 3, "infill.png"), ("separated", 4, "infill.tif")])
def test_the_original_and_the_infill_layer_make_the_result(wall, photometric, bands, infill, on_disk, tmp_path):
    samples = np.random.default_rng(0).integers(0, 65535, (70, 90, bands), np.uint16)
    tifffile.imwrite(image := tmp_path / "a.tif", samples, photometric=photometric)
    result = secco.restore_file(image, wall[1], grow=2, dossier=(folder := tmp_path / "papers")).output

    record = secco.read_dossier(folder)
    layer = (tifffile if infill.endswith("tif") else imagecodecs).imread(folder / infill)
    assert np.array_equal(np.where(layer[..., -1:], layer[..., :-1], samples), tifffile.imread(result))
    assert np.array_equal(layer[..., -1] // 257, Image.open(folder / "mask.png"))
    assert not layer[layer[..., -1] == 0].any()
    assert secco.verify(image, result, folder / "mask.png")
    for key, path in (("picture", image), ("mask", wall[1]), ("result", result)):
        assert record[key] == {"name": path.name, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    assert (record["statement"]["claim"], record["options"]["grow"]) == ("hypothesis", 2)
    assert record["largest_losses"][0]["pixels"] == record["damage"]["pixels"] == np.count_nonzero(layer[..., -1])
    (folder / "mask.png").write_bytes(b"")
    with pytest.raises(SeccoError, match="checksum"):
        secco.read_dossier(folder)


def test_the_report_stands_alone_and_a_persons_words_stay_text(cli, wall, tmp_path):
    words = ["--author", "<script>é", "--source", "Survey of 1943", "--reasoning", "{{ 6 * 7 }} & so"]
    arguments = ["restore", wall[0], "--mask", wall[1], "--claim", "evidence-based"]
    assert "--source" in cli(*arguments, "--dossier", tmp_path / "papers")[1]
    assert "--dossier" in cli(*arguments, *words)[1]
    assert cli(*arguments, *words, "--dossier", tmp_path / "papers")[0] == 0
    page = (tmp_path / "papers" / "report.html").read_text("utf-8")
    for text in ("&lt;script&gt;é", "Survey of 1943", "{{ 6 * 7 }} &amp; so", "Evidence-based", "paint came from"):
        assert text in page
    assert set(re.findall('(?:src|href)="(.{5})', page)) == {"data:"}
    assert str(tmp_path) not in page + (tmp_path / "papers" / "record.json").read_text("utf-8")


def test_paint_is_traced_to_where_it_came_from(tmp_path):
    picture, damage = np.random.default_rng(0).normal(60, 5, (200, 400, 3)), np.zeros((200, 400), bool)
    picture[:, 200:] += 130
    damage[80:120, 220:260] = damage[90:100, 50:60] = True
    Image.fromarray(picture.astype(np.uint8)).save(tmp_path / "a.png")
    Image.fromarray(damage).save(tmp_path / "b.png")
    secco.restore_file(tmp_path / "a.png", tmp_path / "b.png", dossier=tmp_path / "papers")
    light, dark = (loss["paint_from"]["box"] for loss in secco.read_dossier(tmp_path / "papers")["largest_losses"])
    assert dark["x"] + dark["width"] <= 200 <= light["x"]


def test_a_dossier_never_replaces_the_mask_that_it_was_given(wall, tmp_path):
    with pytest.raises(SeccoError, match=r"mask\.png: is an input"):
        secco.restore_file(*wall, dossier=tmp_path, overwrite=True)
