"""Everything that defines a training run. It is stored in the checkpoint, so a resumed run cannot drift."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from secco.bundle import Bundle
from secco.errors import SeccoError
from secco.networks.detector import DetectorConfig
from secco.networks.families import FAMILIES, NetworkConfig, family
from secco.training import settings
from secco.training.config import RECIPES, TrainingConfig
from secco.training.weights import network_config


@dataclass(frozen=True)
class Job:
    data: Path
    network: NetworkConfig
    training: TrainingConfig
    minutes: float | None = None
    steps: int | None = None
    """The run ends at whichever budget runs out first."""
    seed: int = 0
    masks: tuple[Path, ...] = ()
    groups: Path | None = None
    weights: dict[str, float] = field(default_factory=dict)
    validation: float = 0.05
    start_from: str | None = None
    """A bundle whose weights the run starts from."""
    teacher: str | None = None
    """A bundle whose fills it learns from."""

    def __post_init__(self) -> None:
        budgets = [budget for budget in (self.minutes, self.steps) if budget is not None]
        if not budgets or not all(budget > 0 for budget in budgets):
            raise SeccoError("Give a budget above zero: --minutes, --steps or both.")
        if self.training.structure and family(self.network) != "syformer":
            raise SeccoError("Only SyFormer draws a structure map. Set structure=0.")
        if self.detecting and (self.teacher or self.training.sharp):
            raise SeccoError("A detector fills nothing, so it takes no teacher and has no sharp mode.")
        self.check_crops(self.network, "this network")

    @property
    def detecting(self) -> bool:
        return isinstance(self.network, DetectorConfig)

    @property
    def measure(self) -> str:
        """What validation scores."""
        return "f1" if self.detecting else "hole_psnr"

    def check_crops(self, network: NetworkConfig, name: str) -> None:
        for side in self.training.crops:
            if side % network.multiple:
                raise SeccoError(f"Crops of {side} do not fit {name}. Set crops to multiples of {network.multiple}.")
            if network.fixed_size and side != network.tile:
                raise SeccoError(f"The refiner takes one size only. Set crops={network.tile}.")

    def progress(self, steps: int, seconds: float) -> float:
        """The share of the budget that is spent."""
        return min(1.0, max(steps / (self.steps or float("inf")), seconds / 60 / (self.minutes or float("inf"))))


def configure(
    model: str | None, preset: str, recipe: str | None, start_from: str | None, changes: Mapping[str, str]
) -> tuple[NetworkConfig, TrainingConfig]:
    """The preset's network, or the bundle's if one is started from, and the recipe, with `changes` applied."""
    presets = FAMILIES[model or "hmat"].presets
    if preset not in presets:
        raise SeccoError(f"{model} has no preset {preset!r}. Choose from: {', '.join(presets)}.")
    base = network_config(Bundle.open(start_from, detector=None)) if start_from else presets[preset]
    if model not in (None, family(base)):
        raise SeccoError(f"{start_from}: holds a {family(base)} network, not {model}. Drop --model.")
    recipes = RECIPES[family(base)]
    if (recipe or preset) not in recipes:
        raise SeccoError(f"{family(base)} has no recipe {recipe!r}. Choose from: {', '.join(recipes)}.")
    network, training = asdict(base), asdict(recipes[recipe or preset])
    for name, value in changes.items():
        target, key = network if name in network else training, name.removeprefix("recipe.")
        if key not in target:
            raise SeccoError(f"Unknown setting {name!r}. Choose from: {', '.join(network | training)}.")
        target[key] = value
    shape, config = settings.build(type(base), network), settings.build(TrainingConfig, training)
    if config.sharp and not isinstance(shape, DetectorConfig):
        shape = replace(shape, dual=True)
    return shape, config
