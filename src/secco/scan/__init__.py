"""The Scan seam: picture files in and out, with their colour and metadata."""

from secco.scan.folders import pictures_in
from secco.scan.picture import Scan, lossless_suffix, read_rgb, read_samples

__all__ = ["Scan", "lossless_suffix", "pictures_in", "read_rgb", "read_samples"]
