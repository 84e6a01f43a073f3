"""The two architectures, by name."""

from secco.networks import hmat, syformer
from secco.networks.hmat import Hmat, HmatConfig
from secco.networks.syformer import SyFormer, SyFormerConfig

Network = Hmat | SyFormer
NetworkConfig = HmatConfig | SyFormerConfig

PRESETS: dict[str, dict[str, HmatConfig] | dict[str, SyFormerConfig]] = {
    "hmat": hmat.PRESETS,
    "syformer": syformer.PRESETS,
}


def family(config: NetworkConfig) -> str:
    return "hmat" if isinstance(config, HmatConfig) else "syformer"


def build(config: NetworkConfig) -> Network:
    return Hmat(config) if isinstance(config, HmatConfig) else SyFormer(config)
