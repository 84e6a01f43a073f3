"""SyFormer, the Structure-Guided Synergism Transformer for large holes (Wu et al.)."""

from secco.networks.syformer.config import PRESETS, SyFormerConfig
from secco.networks.syformer.generator import SyFormer

__all__ = ["PRESETS", "SyFormer", "SyFormerConfig"]
