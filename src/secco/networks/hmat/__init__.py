"""HMAT, the Hybrid Mask-Aware Transformer for mural restoration (Jiang et al.)."""

from secco.networks.hmat.config import PRESETS, HmatConfig
from secco.networks.hmat.generator import Hmat

__all__ = ["PRESETS", "Hmat", "HmatConfig"]
