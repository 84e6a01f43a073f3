"""A bundle's trainable side: its network, in PyTorch."""

from safetensors.torch import load

from secco.bundle import WEIGHTS, Bundle
from secco.errors import SeccoError
from secco.networks.hmat import Hmat, HmatConfig
from secco.training import settings


def network_config(bundle: Bundle) -> HmatConfig:
    return settings.build(HmatConfig, bundle.card.network)


def load_network(bundle: Bundle, config: HmatConfig | None = None) -> Hmat:
    """The bundle's weights in its own network, or in `config`'s. That may add layers, which start untrained."""
    own = network_config(bundle)
    network = Hmat(config or own)
    fresh = {} if network.config == own else network.state_dict()
    try:
        network.load_state_dict(fresh | load(bundle.read(WEIGHTS)))
    except RuntimeError:
        raise SeccoError(
            f"{bundle.path}: its weights do not fit the network. Drop the --set that changes it."
        ) from None
    return network
