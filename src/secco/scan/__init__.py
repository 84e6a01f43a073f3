"""The Scan seam: picture files in and out, with their colour and metadata."""

from secco.scan.decode import read_indices, read_rgb, read_samples
from secco.scan.folders import pictures_in
from secco.scan.picture import Header, Scan, lossless_suffix

__all__ = ["Header", "Scan", "lossless_suffix", "pictures_in", "read_indices", "read_rgb", "read_samples"]
