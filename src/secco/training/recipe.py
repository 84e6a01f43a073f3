"""The Recipe seam: a generator with its critics, losses and optimisers, which the loop steps."""

import copy
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from accelerate import Accelerator
from torch import Tensor, nn
from torch.optim import Adam, Optimizer

from secco.networks.critic import Critic, PatchCritic
from secco.networks.families import Network
from secco.networks.output import Output
from secco.training import losses, sharp
from secco.training.batches import Examples
from secco.training.config import TrainingConfig
from secco.training.muon import Muon
from secco.training.replay import Replayed


def _optimiser(kind: Any, parameters: list[nn.Parameter], rate: float, **options: Any) -> Optimizer:
    """On a GPU its rate and its counts live there too, so that its step can be replayed."""
    cuda = parameters[0].is_cuda
    return kind(
        parameters, torch.tensor(rate, device=parameters[0].device) if cuda else rate, capturable=cuda, **options
    )


def optimisers(network: nn.Module, config: TrainingConfig) -> list[Optimizer]:
    """Adam, with Muon taking over the hidden weight matrices if the recipe asks for it."""
    hidden: list[nn.Parameter] = []
    rest: list[nn.Parameter] = []
    for name, parameter in network.named_parameters():
        per_picture = name.startswith(("mapping.", "style.")) or ".affine." in name  # their gradients have low rank
        matrix = parameter.ndim > 1 and min(parameter.shape[:2]) >= 8 and not per_picture
        (hidden if matrix and config.optimiser == "muon" else rest).append(parameter)
    chosen = [_optimiser(Adam, rest, config.rate, betas=config.betas, foreach=True)]
    if hidden:
        chosen.append(_optimiser(Muon, hidden, config.muon_rate, weight_decay=config.weight_decay))
    return chosen


class Recipe:
    """Holds all that training changes. `average` is the generator that gets validated and exported."""

    def __init__(
        self,
        generator: Network,
        config: TrainingConfig,
        accelerator: Accelerator,
        *,
        loss_network: Path | None = None,
        teacher: Network | None = None,
    ) -> None:
        self.config, self.accelerator = config, accelerator
        self.generator = self._placed(generator).train()
        self.average = copy.deepcopy(generator).requires_grad_(False).eval()
        self.teacher = None if teacher is None else self._placed(teacher).requires_grad_(False).eval()
        # One critic per stage; the coarse stage's is half as wide if a refined one follows.
        widths = (config.critic_width // 2,) * generator.config.fixed_size + (config.critic_width,)
        self.critics = nn.ModuleList(
            self._placed(
                PatchCritic(width) if config.critic == "patch" else Critic(min(config.crops), width, 4 * width)
            )
            for width in widths
            if config.adversarial
        )
        pooled = config.pooled_perceptual or config.gram
        self.pooled = self._placed(losses.PerceptualAndStyle(loss_network)) if pooled else None
        self.perceptual = self._placed(losses.Perceptual(loss_network)) if config.perceptual else None
        self.judge = self._placed(sharp.Judge(config, loss_network)) if config.likeness or config.realism else None
        self.all_critics = nn.ModuleList(self.critics)
        if self.judge and config.realism:
            self.all_critics.append(self.judge.critic)
        self.generator_optimisers = optimisers(generator, config)
        self.critic_optimisers = []
        if parameters := list(self.all_critics.parameters()):
            self.critic_optimisers.append(_optimiser(Adam, parameters, config.critic_rate, betas=config.critic_betas))
        self.optimisers = self.generator_optimisers + self.critic_optimisers
        self.rates = [float(optimiser.param_groups[0]["lr"]) for optimiser in self.optimisers]
        alone_on_a_gpu = accelerator.device.type == "cuda" and accelerator.num_processes == 1
        self.update = Replayed(self._update) if alone_on_a_gpu else self._update

    def _placed(self, network: Any) -> Any:
        return network.to(self.accelerator.device, memory_format=torch.channels_last)

    def step(self, examples: Examples, number: int, rate_factor: float) -> dict[str, Tensor]:
        """Update the generator, then the critics, then the average. Returns each unweighted loss."""
        for optimiser, rate in zip(self.optimisers, self.rates, strict=True):
            (group,) = optimiser.param_groups
            group["lr"] = group["lr"].fill_(rate * rate_factor) if group["capturable"] else rate * rate_factor
        terms = self.update(examples, bool(self.critics and self.config.r1 and number % self.config.r1_every == 0))
        self._update_average(number)
        return terms

    def _update(self, examples: Examples, penalise: bool) -> dict[str, Tensor]:
        self.critics.requires_grad_(False)
        image = examples.image
        count = min(round(self.config.sharp * len(image)), len(image) - 1)  # the first crops are filled sharply
        with self.accelerator.autocast():
            z, noise = torch.randn(len(image), self.generator.config.latent, device=image.device), None
            if count:
                noise = torch.zeros_like(examples.known)
                noise[:count].normal_()
            output = self.generator(image, examples.known, z, noise)
            stages, known = examples.judged(output.stages)
            plain = [filled[count:] for filled in stages], image[count:], known[count:]
            target = self._target(image[count:], examples.known[count:], known[count:])
            terms = self._generator_losses(*plain, target) | self._whole_picture_losses(output, examples)
            if count:
                terms |= self._sharp_losses(stages[-1][:count], image[:count], known[:count])
        verdicts = terms.pop("feature_critic", None)
        self._descend(self._weighted(terms), self.generator, self.generator_optimisers)
        if verdicts is not None:
            self._descend(verdicts, self.all_critics, self.critic_optimisers)
            terms["feature_critic"] = verdicts
        if self.critics:
            terms |= self._step_critics(*plain, penalise)
        return {name: term.detach() for name, term in terms.items()}

    def _target(self, image: Tensor, shown: Tensor, known: Tensor) -> Tensor:
        """What the pixel losses aim at. A teacher's fill lacks what nobody could guess, so it is learnt sooner."""
        if self.teacher is None:
            return image
        z = image.new_zeros(len(image), self.teacher.config.latent)
        return image.lerp(self.teacher(image, shown, z).stages[-1], self.config.taught * (1 - known))

    def _weighted(self, terms: dict[str, Tensor]) -> Tensor:
        """`terms` are keyed by the names of their weights."""
        return torch.stack([getattr(self.config, name) * term for name, term in terms.items()]).sum()

    def _pixel_losses(self, stages: list[Tensor], image: Tensor, known: Tensor) -> dict[str, Tensor]:
        terms: dict[str, Tensor] = defaultdict(lambda: image.new_zeros(()))
        for filled in stages:
            terms["l1"] += losses.l1(filled, image, known, hole_normalised=self.config.hole_normalised)
            if self.config.log_mse:
                terms["log_mse"] += losses.log_mse(filled, image, known)
        return terms

    def _sharp_losses(self, filled: Tensor, image: Tensor, known: Tensor) -> dict[str, Tensor]:
        terms = {
            "sharp_error": self._weighted(self._pixel_losses([filled], image, known)),
            "contrast": sharp.contrast(filled, image, known),
        }
        return terms if self.judge is None else terms | self.judge(filled, image, known)

    def _whole_picture_losses(self, output: Output, examples: Examples) -> dict[str, Tensor]:
        """Those that judge known pixels too."""
        terms = {} if self.pooled is None else self.pooled(output.generated, examples.image)
        if self.config.known_l1:
            terms["known_l1"] = losses.l1(output.generated, examples.image, 1 - examples.known, hole_normalised=True)
        if output.structure is not None and examples.structure is not None:
            terms["structure"] = F.l1_loss(
                F.avg_pool2d(output.structure, self.config.structure_stride), examples.structure
            )
        return terms

    def _generator_losses(
        self, stages: list[Tensor], image: Tensor, known: Tensor, target: Tensor
    ) -> dict[str, Tensor]:
        terms = self._pixel_losses(stages, target, known)
        if self.perceptual is not None:
            terms["perceptual"] = self.perceptual(stages[-1], image)
        for critic, filled in zip(self.critics, stages, strict=False):
            logits, features = critic(filled, known)
            terms["adversarial"] += losses.generator_adversarial(logits)
            if self.config.feature_matching:
                terms["feature_matching"] += losses.feature_matching(features, critic(image, known)[1])
        return dict(terms)

    def _step_critics(self, stages: list[Tensor], image: Tensor, known: Tensor, penalise: bool) -> dict[str, Tensor]:
        self.critics.requires_grad_(True)
        real = image.detach().requires_grad_(penalise)
        verdicts, penalty = image.new_zeros(()), image.new_zeros(())
        for critic, filled in zip(self.critics, stages, strict=True):
            with self.accelerator.autocast():
                real_logits, fake_logits = critic(real, known)[0], critic(filled.detach(), known)[0]
            verdicts = verdicts + losses.critic_adversarial(real_logits, fake_logits)
            if penalise:
                penalty = penalty + losses.r1_penalty(real_logits, real)
        self._descend(verdicts + self.config.r1 * self.config.r1_every * penalty, self.critics, self.critic_optimisers)
        return {"critic": verdicts} | ({"r1": penalty} if penalise else {})

    def _descend(self, loss: Tensor, network: nn.Module, optimisers: list[Optimizer]) -> None:
        self.accelerator.backward(loss)
        if self.accelerator.num_processes > 1:
            gradients = [parameter.grad for parameter in network.parameters() if parameter.grad is not None]
            mean = self.accelerator.reduce(torch.cat([gradient.flatten() for gradient in gradients]), "mean")
            for gradient, part in zip(gradients, mean.split([each.numel() for each in gradients]), strict=True):
                gradient.copy_(part.view(gradient.shape))
        for optimiser in optimisers:
            optimiser.step()
        network.zero_grad()

    @torch.no_grad()
    def _update_average(self, number: int) -> None:
        # The half-life grows with the run, so that a short one is not dragged back to its random start.
        images = self.config.batch * self.accelerator.num_processes
        half_life = min(self.config.average_images / images, 0.05 * (number + 1))
        torch._foreach_lerp_(
            list(self.average.parameters()), list(self.generator.parameters()), 1 - 0.5 ** (1 / half_life)
        )
        for mine, theirs in zip(self.average.buffers(), self.generator.buffers(), strict=True):
            mine.copy_(theirs)

    def _parts(self) -> dict[str, nn.Module | Optimizer]:
        networks = {"generator": self.generator, "average": self.average, "critics": self.all_critics}
        return networks | {f"optimiser{index}": optimiser for index, optimiser in enumerate(self.optimisers)}

    def state_dict(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._parts().items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            # An optimiser keeps its own settings, which differ between a CPU and a GPU.
            own = {"param_groups": part.state_dict()["param_groups"]} if isinstance(part, Optimizer) else {}
            part.load_state_dict(state[name] | own)
