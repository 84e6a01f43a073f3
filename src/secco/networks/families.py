"""The architectures, by name: two that fill damage, and one that finds it."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from secco.networks import detector, hmat, syformer
from secco.networks.detector import Detector, DetectorConfig
from secco.networks.hmat import Hmat, HmatConfig
from secco.networks.syformer import SyFormer, SyFormerConfig

Network = Hmat | SyFormer | Detector
NetworkConfig = HmatConfig | SyFormerConfig | DetectorConfig


class Family(NamedTuple):
    config: type[NetworkConfig]
    network: Callable[[Any], Network]
    presets: Mapping[str, NetworkConfig]


FAMILIES = {
    "hmat": Family(HmatConfig, Hmat, hmat.PRESETS),
    "syformer": Family(SyFormerConfig, SyFormer, syformer.PRESETS),
    "detector": Family(DetectorConfig, Detector, detector.PRESETS),
}


def family(config: NetworkConfig) -> str:
    return next(name for name, each in FAMILIES.items() if isinstance(config, each.config))


def build(config: NetworkConfig) -> Network:
    return FAMILIES[family(config)].network(config)
