"""What every recipe shares: optimisers and their rates, the weight average, and a step that a GPU can replay."""

import copy
from typing import Any

import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.optim import Adam, Optimizer

from secco.networks.families import Network
from secco.training.batches import Examples
from secco.training.config import TrainingConfig
from secco.training.muon import Muon
from secco.training.replay import Replayed, Terms


def _optimiser(kind: Any, parameters: list[nn.Parameter], rate: float, **options: Any) -> Optimizer:
    """On a GPU its rate and its counts live there too, so that its step can be replayed."""
    cuda = parameters[0].is_cuda
    return kind(
        parameters, torch.tensor(rate, device=parameters[0].device) if cuda else rate, capturable=cuda, **options
    )


def _optimisers(network: nn.Module, config: TrainingConfig) -> list[Optimizer]:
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


class Learner:
    """Holds all that training changes. `average` is the network that gets validated and exported."""

    def __init__(
        self, generator: Network, critics: nn.ModuleList, config: TrainingConfig, accelerator: Accelerator
    ) -> None:
        self.config, self.accelerator = config, accelerator
        self.generator, self.all_critics = placed(generator, accelerator).train(), critics
        self.average = copy.deepcopy(generator).requires_grad_(False).eval()
        self.generator_optimisers = _optimisers(generator, config)
        self.critic_optimisers = []
        if parameters := list(critics.parameters()):
            self.critic_optimisers.append(_optimiser(Adam, parameters, config.critic_rate, betas=config.critic_betas))
        self.optimisers = self.generator_optimisers + self.critic_optimisers
        self.rates = [float(optimiser.param_groups[0]["lr"]) for optimiser in self.optimisers]
        alone_on_a_gpu = accelerator.device.type == "cuda" and accelerator.num_processes == 1
        self.update = Replayed(self._update) if alone_on_a_gpu else self._update

    def step(self, examples: Examples, number: int, rate_factor: float) -> Terms:
        """Update the generator, then the critics, then the average. Returns each unweighted loss."""
        for optimiser, rate in zip(self.optimisers, self.rates, strict=True):
            (group,) = optimiser.param_groups
            group["lr"] = group["lr"].fill_(rate * rate_factor) if group["capturable"] else rate * rate_factor
        penalise = bool(self.config.adversarial and self.config.r1 and number % self.config.r1_every == 0)
        terms = self.update(examples, penalise)
        self._update_average(number)
        return terms

    def _update(self, examples: Examples, penalise: bool) -> Terms:
        """Work out the losses and `_descend` them. `penalise` says that the critics' R1 penalty is due."""
        raise NotImplementedError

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


def placed(network: Any, accelerator: Accelerator) -> Any:
    return network.to(accelerator.device, memory_format=torch.channels_last)
