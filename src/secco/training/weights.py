"""A bundle's trainable side: its network, in PyTorch."""

from collections.abc import Mapping
from typing import Any

from safetensors.torch import load

from secco.bundle import WEIGHTS, Bundle
from secco.errors import SeccoError
from secco.networks.families import FAMILIES, Network, NetworkConfig, build
from secco.training import settings


def network_settings(family: str, values: Mapping[str, Any]) -> NetworkConfig:
    return settings.build(FAMILIES[family].config, values)


def network_config(bundle: Bundle) -> NetworkConfig:
    return network_settings(bundle.card.family, bundle.card.network)


def load_network(bundle: Bundle, config: NetworkConfig | None = None) -> Network:
    """The bundle's weights in its own network, or in `config`'s. That may add layers, which start untrained."""
    own = network_config(bundle)
    network = build(config or own)
    fresh = {} if network.config == own else network.state_dict()
    fresh |= {name: tensor / 2 for name, tensor in fresh.items() if tensor.ndim > 1}  # so that they disturb little
    try:
        network.load_state_dict(fresh | load(bundle.read(WEIGHTS)))
    except RuntimeError:
        raise SeccoError(
            f"{bundle.path}: its weights do not fit the network. Drop the --set that changes it."
        ) from None
    return network
