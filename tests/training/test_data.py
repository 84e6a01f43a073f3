from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from secco import SeccoError
from secco.training import corpus
from secco.training.batches import Batches
from secco.training.config import RECIPES
from secco.training.job import Job, configure


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("uvwxyz")), min_size=1), st.floats(0, 0.5))
def test_no_group_is_split_and_something_is_left_to_train_on(labels, share):
    pictures = [corpus.Picture(Path(str(index)), *label) for index, label in enumerate(labels)]
    training, held = corpus.split(pictures, share)
    assert training
    assert len(training) + len(held) == len(pictures)
    assert not {picture.group for picture in training} & {picture.group for picture in held}


def test_a_group_table_saved_on_windows_reads_like_a_clean_one(pictures):
    table = pictures.parent / "groups.tsv"
    rows = [f"{pictures.name}\\{index}.png\t cave {index // 4}" for index in range(7)]
    table.write_text("\r\n".join(["file\tgroup", *rows, ""]), encoding="utf-8-sig", newline="")
    assert [p.group for p in corpus.survey(pictures, table)] == ["cave 0"] * 4 + ["cave 1"] * 3 + ["7.png"]
    table.write_text("file,group\n0.png,a\n")
    with pytest.raises(SeccoError, match="tab-separated"):
        corpus.survey(pictures, table)


def test_folder_weights_set_the_chances():
    pictures = [corpus.Picture(Path(), folder, "") for folder in ("murals", "photos", "photos")]
    assert corpus.chances(pictures, {"murals": 2}).tolist() == [0.5, 0.25, 0.25]


def test_a_batch_depends_on_its_number_alone(pictures):
    config = replace(RECIPES["hmat"]["tiny"], crops=(64, 128))
    cached, fresh = (Batches(sorted(pictures.iterdir()), np.ones(8), config, cache_bytes=size) for size in (10**9, 0))
    first = [cached[number] for number in range(3)]
    assert [batch.pixels.shape for batch in first] == [(4, 64, 64, 3), (1, 128, 128, 3), (4, 64, 64, 3)]
    assert not torch.equal(first[0].pixels, first[2].pixels)
    torch.testing.assert_close(fresh[2], first[2])


def test_a_broken_picture_is_named_once_and_left_out(pictures, tmp_path, caplog):
    (tmp_path / "broken.png").write_bytes(b"")
    batches = Batches([tmp_path / "broken.png", pictures / "0.png"], np.array([1.0, 0.0]), RECIPES["hmat"]["tiny"])
    assert batches[0].pixels.any()
    assert caplog.text.count("broken.png") == 1
    with pytest.raises(SeccoError, match="no picture can be read"):
        Batches([tmp_path / "broken.png"], np.ones(1), RECIPES["hmat"]["tiny"])[0]


def test_the_schedule_warms_up_and_ends_annealed():
    job = Job(Path(), *configure(None, "compact", None, None, {}), minutes=10, steps=1000)
    assert (job.progress(100, 300), job.progress(600, 300), job.progress(1, 700)) == (0.5, 0.6, 1)
    assert [job.training.rate_factor(progress) for progress in (0, 0.2, 0.65, 1)] == pytest.approx([0.01, 1, 0.5, 0])


def test_a_setting_that_network_and_recipe_share_can_be_changed_in_each():
    network, training = configure("hmat", "tiny", None, None, {"windows": "2,2,2", "recipe.windows": "3"})
    assert (network.windows, training.windows) == ((2, 2, 2), 3)
