"""The Recipe seam: a generator that fills, with its critics and losses, which the loop steps."""

from collections import defaultdict
from functools import partial
from pathlib import Path

import torch
import torch.nn.functional as F
from accelerate import Accelerator
from torch import Tensor, nn

from secco.networks.critic import Critic, PatchCritic
from secco.networks.families import Network
from secco.networks.output import Output
from secco.training import losses, sharp
from secco.training.batches import Examples
from secco.training.config import TrainingConfig
from secco.training.learner import Learner, placed


class Recipe(Learner):
    def __init__(
        self,
        generator: Network,
        config: TrainingConfig,
        accelerator: Accelerator,
        *,
        loss_network: Path | None = None,
        teacher: Network | None = None,
    ) -> None:
        place = partial(placed, accelerator=accelerator)
        self.teacher = None if teacher is None else place(teacher).requires_grad_(False).eval()
        # One critic per stage; the coarse stage's is half as wide if a refined one follows.
        widths = (config.critic_width // 2,) * generator.config.fixed_size + (config.critic_width,)
        self.critics = nn.ModuleList(
            place(PatchCritic(width) if config.critic == "patch" else Critic(min(config.crops), width, 4 * width))
            for width in widths
            if config.adversarial
        )
        pooled = config.pooled_perceptual or config.gram
        self.pooled = place(losses.PerceptualAndStyle(loss_network)) if pooled else None
        self.perceptual = place(losses.Perceptual(loss_network)) if config.perceptual else None
        self.judge = place(sharp.Judge(config, loss_network)) if config.likeness or config.realism else None
        critics = nn.ModuleList(self.critics)
        if self.judge and config.realism:
            critics.append(self.judge.critic)
        super().__init__(generator, critics, config, accelerator)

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
