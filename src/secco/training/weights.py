"""A bundle's trainable side: its network, in PyTorch."""

from safetensors.torch import load

from secco.bundle import WEIGHTS, Bundle
from secco.errors import SeccoError
from secco.networks.hmat import Hmat, HmatConfig
from secco.training import settings


def network_config(bundle: Bundle) -> HmatConfig:
    return settings.build(HmatConfig, bundle.card.network)


def load_network(bundle: Bundle, config: HmatConfig | None = None) -> Hmat:
    """The bundle's weights, loaded strictly into its own network or into `config`'s, which may add a sharp mode."""
    network = Hmat(config or network_config(bundle))
    fresh = {name: tensor for name, tensor in network.state_dict().items() if name.startswith("chance.")}
    try:
        network.load_state_dict(fresh | load(bundle.read(WEIGHTS)))
    except RuntimeError:
        raise SeccoError(
            f"{bundle.path}: its weights do not fit the network. Drop the --set that changes it."
        ) from None
    return network
