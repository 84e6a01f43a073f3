from dataclasses import replace

import numpy as np
import torch
from safetensors.torch import save_file

from secco.networks import syformer
from secco.networks.families import build
from secco.networks.hmat import PRESETS
from secco.training import losses, sharp
from secco.training.batches import Batches
from secco.training.config import RECIPES
from secco.training.recipe import Recipe
from secco.training.run import Machine


def prepare(network, config, pictures, vgg=None):
    torch.manual_seed(0)
    accelerator = Machine().accelerator()
    recipe = Recipe(build(network), config, accelerator, loss_network=vgg)
    return recipe, Batches(sorted(pictures.iterdir()), np.ones(8), config)[0].on(accelerator.device)


def test_the_paper_preset_takes_a_step_with_all_its_losses(pictures, vgg):
    recipe, batch = prepare(PRESETS["paper"], replace(RECIPES["hmat"]["paper"], batch=1), pictures, vgg)
    networks = [*recipe.generator.children(), *recipe.critics]
    before = [torch.nn.utils.parameters_to_vector(p.contiguous() for p in each.parameters()) for each in networks]
    terms = recipe.step(batch, 0, 1.0)
    assert terms.keys() == {"l1", "perceptual", "adversarial", "critic", "r1"}
    assert all(0 < term < torch.inf for term in terms.values())
    assert len(networks) == 8
    for network, old in zip(networks, before, strict=True):
        new = torch.nn.utils.parameters_to_vector(p.contiguous() for p in network.parameters())
        assert new.isfinite().all()
        assert not torch.equal(new, old)


def test_the_revised_recipe_matches_features_and_regularises_lazily(pictures, vgg):
    config = replace(RECIPES["hmat"]["revised"], crops=(64,), batch=2, critic_width=8)
    recipe, batch = prepare(PRESETS["tiny"], config, pictures, vgg)
    assert recipe.step(batch, 1, 1.0).keys() == {"l1", "perceptual", "adversarial", "feature_matching", "critic"}
    assert "r1" in recipe.step(batch, 16, 1.0)


def test_a_tiny_model_and_its_average_overfit_one_batch(pictures):
    recipe, batch = prepare(PRESETS["tiny"], replace(RECIPES["hmat"]["tiny"], batch=1, muon_rate=0.2), pictures)
    image, known, *_ = batch

    def error():
        filled = recipe.average(image, known, torch.ones(1, 8, device=image.device)).stages[-1]
        return losses.l1(filled, image, known, hole_normalised=True)

    before = error()
    for number in range(120):
        recipe.step(batch, number, 1 - number / 120)
    assert error() < before / 2


def test_r1_is_half_the_squared_gradient():
    real, slope = torch.randn(3, 3, 4, 4, requires_grad=True), torch.randn(3, 4, 4)
    torch.testing.assert_close(losses.r1_penalty((real * slope).sum((1, 2, 3)), real), slope.square().sum() / 2)


def test_a_loss_network_cut_at_conv4_3_gives_that_term_alone(vgg, tmp_path):
    whole = losses.Perceptual(vgg)
    trunk = {f"features.{name}": tensor for name, tensor in whole.features.layers[:22].state_dict().items()}
    save_file(trunk, tmp_path / "trunk.safetensors")
    a, b = torch.rand(2, 1, 3, 32, 32)
    fourth, fifth = ((x - y).abs().mean() for x, y in zip(whole.features(a), whole.features(b), strict=True))
    torch.testing.assert_close(whole(a, b), fourth / 4 + fifth / 2)
    torch.testing.assert_close(losses.Perceptual(tmp_path / "trunk.safetensors")(a, b), fourth / 4)


def test_the_sharp_recipe_trains_the_noise_input_and_the_feature_critic(pictures, vgg):
    config = replace(RECIPES["hmat"]["sharp"], crops=(64,), batch=4, windows=2)
    recipe, batch = prepare(replace(PRESETS["tiny"], dual=True), config, pictures, vgg)
    critic = [each.clone() for each in recipe.judge.critic.parameters()]
    terms = recipe.step(batch, 0, 1.0)
    assert terms.keys() == {"l1", "log_mse", "sharp_error", "contrast", "likeness", "realism", "feature_critic"}
    assert all(0 < term < torch.inf for term in terms.values())
    assert all(each.any() for each in recipe.generator.chance.parameters())
    assert not any(map(torch.equal, critic, recipe.judge.critic.parameters(), strict=True))


def test_the_critic_and_the_generator_learn_from_their_own_terms_alone(vgg):
    judge = sharp.Judge(replace(RECIPES["hmat"]["sharp"], windows=1), vgg)
    filled = torch.rand(1, 3, 32, 32, requires_grad=True)
    terms = judge(filled, torch.rand(1, 3, 32, 32), torch.zeros(1, 1, 32, 32))
    terms["feature_critic"].backward()
    assert filled.grad is None
    judge.zero_grad()
    terms["realism"].backward()
    assert filled.grad.any()
    assert all(each.grad is None for each in judge.parameters())


def test_windows_fall_on_holes_and_cut_every_picture_alike():
    torch.manual_seed(0)
    known = torch.ones(3, 1, 256, 256)
    known[1, :, 200:, :40] = 0
    cut, doubled = sharp.windows(20, 96, known, 2 * known)
    assert cut.shape == (20, 1, 96, 96)
    assert (cut == 0).flatten(1).any(1).all()
    assert torch.equal(doubled, 2 * cut)


def test_contrast_accepts_another_grain_but_not_blur_or_a_chequerboard():
    torch.manual_seed(0)
    truth, other = torch.randn(2, 1, 3, 64, 64) / 4
    board = (torch.arange(64)[:, None] + torch.arange(64)).remainder(2).expand_as(truth) / 5
    grain, blur, chequers = (
        sharp.contrast(each, truth, torch.zeros(1, 1, 64, 64)) for each in (other, 0 * truth, board)
    )
    assert grain < 0.1 < 1 < min(blur, chequers)


def test_syformers_paper_preset_takes_a_step_at_512_with_all_its_losses(pictures, vgg):
    recipe, batch = prepare(syformer.PRESETS["paper"], replace(RECIPES["syformer"]["paper"], batch=1), pictures, vgg)
    assert batch.image.shape == batch.structure.shape == (1, 3, 512, 512)
    networks = [*recipe.generator.children(), *recipe.critics]
    before = [[each.clone() for each in network.parameters()] for network in networks]
    terms = recipe.step(batch, 0, 1.0)
    assert terms.keys() == {"l1", "known_l1", "pooled_perceptual", "gram", "adversarial", "critic", "structure"}
    assert all(0 < term < torch.inf for term in terms.values())
    for network, old in zip(networks, before, strict=True):
        assert all(each.isfinite().all() for each in network.parameters())
        assert not all(map(torch.equal, network.parameters(), old, strict=True))
    assert all(map(torch.equal, recipe.average.buffers(), recipe.generator.buffers(), strict=True))


def test_the_perceptual_and_style_losses_follow_syformers_eqs_11_and_12(vgg):
    loss, pictures = losses.PerceptualAndStyle(vgg), torch.rand(2, 1, 3, 16, 16)
    perceptual = style = 0
    for (a,), (b,) in zip(*map(loss.features, pictures), strict=True):
        perceptual += (a - b).abs().mean()
        style += (torch.einsum("cyx,dyx->cd", a, a) - torch.einsum("cyx,dyx->cd", b, b)).abs().mean() / a.numel()
    assert a.shape == (256, 2, 2)
    torch.testing.assert_close(loss(*pictures), {"pooled_perceptual": perceptual, "gram": style}, atol=0, rtol=1e-3)


def test_a_teacher_takes_the_place_of_the_truth_in_the_hole(pictures):
    torch.manual_seed(1)
    teacher, config = build(PRESETS["tiny"]), replace(RECIPES["syformer"]["tiny"], taught=1, structure=0)

    def error(teacher, flip):
        torch.manual_seed(0)
        recipe = Recipe(build(syformer.PRESETS["tiny"]), config, Machine("cpu").accelerator(), teacher=teacher)
        batch = Batches(sorted(pictures.iterdir()), np.ones(8), config)[0].on("cpu")
        hidden = torch.where(batch.known > 0, batch.image, -batch.image) if flip else batch.image
        return recipe.step(batch._replace(image=hidden), 0, 1.0)["l1"]

    assert 0 < error(teacher, False) == error(teacher, True)
    assert error(None, False) != error(None, True)
