import base64
import io
import json

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as coco

from secco import SeccoError
from secco.damage.read import Marking, open_damaged
from secco.damage.shapes import drawn
from secco.scan import Header

HOLE = np.zeros((300, 80), bool)
HOLE[240:270, 20:50] = True
RING = [[20, 240], [50, 240], [50, 270], [20, 270]]


def labelme(*shapes):
    return {"imageHeight": 300, "imageWidth": 80, "imagePath": "..\\scans\\wall.png", "shapes": list(shapes)}


def shape(points=RING, kind="polygon", label="lacuna é", **more):
    return {"label": label, "points": points, "shape_type": kind, **more}


def coco_file(**annotation):
    return {
        "type": "instances",
        "images": [
            {"id": 1, "file_name": "other.png"},
            {"id": 2, "file_name": "C:\\scans\\WALL.jpg", "height": 300, "width": 80},
        ],
        "categories": [{"id": 5, "name": "lacuna é"}],
        "annotations": [{"image_id": 1, "bbox": [0, 0, 9, 9]}, {"image_id": 2, "category_id": 5, **annotation}],
    }


def feature(geometry, **properties):
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def stencil():
    Image.new("1", (30, 30), 1).save(file := io.BytesIO(), "PNG")
    return base64.b64encode(file.getvalue()).decode()


RUNS = coco.encode(np.asfortranarray(HOLE, np.uint8))
FILES = {
    "polygon": labelme(shape()),
    "reversed rectangle": labelme(shape([[50, 270], [20, 240]], "rectangle")),
    "numbers as text": labelme(shape([[str(x), str(y)] for x, y in RING])),
    "stencil": labelme(shape([[20, 240], [49, 269]], "mask", mask=stencil())),
    "coco polygon": coco_file(segmentation=[np.ravel(RING).tolist()]),
    "coco box": coco_file(segmentation=[], bbox=[20, 240, 30, 30]),
    "coco runs": coco_file(segmentation={"size": [300, 80], "counts": RUNS["counts"].decode()}),
    "coco plain runs": coco_file(segmentation={"size": [300, 80], "counts": [6240, *[30, 270] * 29, 30, 9030]}),
    "unclosed ring": feature({"type": "Polygon", "coordinates": [RING]}, Label="lacuna é"),
    "qupath": [feature({"type": "MultiPolygon", "coordinates": [[RING]]}, classification={"name": "lacuna é"})],
}


@pytest.fixture
def read(tmp_path):
    Image.new("RGB", (80, 300)).save(tmp_path / "wall.png")

    def read(content, *labels):
        (tmp_path / "marks.json").write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        picture = Header.read(tmp_path / "wall.png")
        return open_damaged(picture, tmp_path / "marks.json", Marking(labels=labels))[1].marks

    return read


@pytest.mark.parametrize("name", FILES)
def test_every_way_to_write_a_loss_reads_alike(read, name):
    assert np.array_equal(read(FILES[name]), HOLE)
    assert np.array_equal(read(FILES[name], " Lacuna e\u0301"), HOLE)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_from_windows_and_typed_ones_read_as_clean_ones(read, encoding):
    text = json.dumps(FILES["polygon"], indent=1, ensure_ascii=False).replace("\n", "\r\n")
    text = "// north wall\r\n" + text.replace('"polygon"', "'Polygon',").replace("\\\\", "\\2").replace("é", "œ")
    assert np.array_equal(read(text.encode(encoding), "lacuna œ"), HOLE)


def test_several_labels_are_not_guessed_at(read):
    both = labelme(shape(), shape([[5, 5], [9, 9]], "polygon", "inscription"))
    with pytest.raises(SeccoError, match=r"inscription, lacuna é.*--label"):
        read(both)
    with pytest.raises(SeccoError, match=r"no label crack.*inscription"):
        read(both, "crack")
    assert np.array_equal(read(both, "lacuna é"), HOLE)


def test_circles_lines_and_crossed_outlines_have_their_area(read):
    assert read(labelme(shape([[40, 100], [40, 120]], "circle"))).sum() == pytest.approx(np.pi * 400, rel=0.02)
    assert read(labelme(shape([[40, 50], [40, 290]], "linestrip")))[60:280].sum() == 2200
    assert read(labelme(shape([[0, 0], [40, 40], [40, 0], [0, 40]]))).sum() == pytest.approx(800, rel=0.06)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"shapes": [', "not valid JSON"),
        (b"", "not valid JSON"),
        ({"title": "wall"}, "not LabelMe"),
        (labelme({"label": "loss"}), "'points' is missing"),
        (coco_file(segmentation={"size": [150, 40], "counts": [5990, 10]}), "run lengths"),
        (labelme(shape(kind="star")), "star"),
        (labelme(shape()) | {"imageWidth": 99}, "99×300"),
        ({"type": "Polygon", "coordinates": [[[x, -y] for x, y in RING]]}, "y pointing down"),
        (coco_file() | {"images": [{"id": 1, "file_name": "a.png"}]}, "no picture named wall.png"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(read, content, cause):
    with pytest.raises(SeccoError, match=rf"marks\.json: .*{cause}"):
        read(content)


@given(st.integers(0, 2**32))
def test_exactly_the_pixels_whose_centres_lie_inside_are_marked(seed):
    rng = np.random.default_rng(seed)
    blobs = shapely.buffer(shapely.points(rng.uniform(-20, (110, 320), (6, 2))), rng.uniform(0.3, 70, 6), quad_segs=2)
    outline = shapely.union_all(blobs[:4]) - shapely.union_all(blobs[4:])
    rows, columns = np.indices((300, 90)) + 0.5
    assert np.array_equal(drawn([outline], (300, 90), None), shapely.intersects_xy(outline, columns, rows))
