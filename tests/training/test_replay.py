from dataclasses import replace

import numpy as np
import pytest
import torch

from secco.networks.families import FAMILIES, build
from secco.training.batches import Batches
from secco.training.config import RECIPES
from secco.training.recipe import Recipe
from secco.training.run import Machine

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.mark.parametrize(
    ("model", "changes"),
    [
        ("hmat", {"sharp": 0.5}),
        ("hmat", {"adversarial": 0.1, "r1_every": 3}),
        ("syformer", {"adversarial": 0.1, "critic": "patch", "r1": 0}),
    ],
)
def test_replayed_steps_follow_the_batches_and_the_rate_as_plain_ones_do(pictures, model, changes):
    config, accelerator = replace(RECIPES[model]["tiny"], crops=(64, 128), **changes), Machine().accelerator()
    batches = Batches(sorted(pictures.iterdir()), np.ones(8), config)

    def errors(replay):
        torch.manual_seed(0)
        recipe = Recipe(build(replace(FAMILIES[model].presets["tiny"], dual=True)), config, accelerator)
        if not replay:
            recipe.update = recipe._update
        seen = [recipe.step(batches[number].on(accelerator.device), number, 1.0)["l1"] for number in range(16)]
        weights = [each.clone() for each in recipe.generator.parameters()]
        recipe.step(batches[16].on(accelerator.device), 16, 0.0)
        assert all(map(torch.equal, weights, recipe.generator.parameters(), strict=True))
        return torch.stack(seen)

    torch.testing.assert_close(errors(replay=True), errors(replay=False), rtol=0.05, atol=0)
