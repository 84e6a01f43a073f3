"""What a run shows: validation scores, TensorBoard curves and sample sheets."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import numpy as np
import pyvips
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from secco.networks.families import Network
from secco.training import losses
from secco.training.batches import FINE_KINDS, Batch, Batches, Examples
from secco.training.checkpoint import Checkpoint
from secco.training.corpus import Picture, chances
from secco.training.job import Job

VALIDATION_BATCHES, VALIDATION_BATCH = 12, 4


class Monitor:
    """Judges a network that fills."""

    batches = Batches
    kinds: ClassVar[dict[str, tuple[str, ...]]] = {"wide": ("brush",), "fine": FINE_KINDS}
    """The damage in each validation set."""

    def __init__(self, run: Path, sets: Mapping[str, list[Batch]], checkpoint: Checkpoint) -> None:
        self.run, self.sets, self.measure = run, sets, checkpoint.job.measure
        self.writer = SummaryWriter(run / "tensorboard", purge_step=checkpoint.steps + 1)
        self.pending: dict[str, list[Tensor]] = defaultdict(list)

    def note(self, terms: Mapping[str, Tensor]) -> None:
        """Keep a step's losses on their device: reading them each step would stall a GPU."""
        for name, term in terms.items():
            self.pending[name].append(term)

    def flush(self, step: int, **others: float) -> dict[str, float]:
        """Write and return the mean losses since the last call."""
        means = {name: torch.stack(terms).mean().item() for name, terms in self.pending.items()}
        self.pending.clear()
        for name, value in means.items():
            self.writer.add_scalar(f"loss/{name}", value, step)
        for name, value in others.items():
            self.writer.add_scalar(f"run/{name}", value, step)
        return means

    @classmethod
    def validation_sets(
        cls, pictures: Sequence[Picture], job: Job, real_masks: Sequence[NDArray[np.bool_]]
    ) -> dict[str, list[Batch]]:
        """Fixed crops of the held-back pictures, whatever the recipe and seed."""
        if not pictures:
            return {}
        held, paths = {picture.folder for picture in pictures}, [picture.path for picture in pictures]
        drawn = chances(pictures, {folder: weight + 1e-9 for folder, weight in job.weights.items() if folder in held})
        crops = replace(job.training, crops=(job.network.tile,), batch=VALIDATION_BATCH, zoom=0.5, turn=False)
        plain = replace(crops, recolour=0, coverage=(0.2, 0.5), fine_coverage=(0.02, 0.25), magnify=1, structure=0)
        sets = {}
        for name, kinds in cls.kinds.items():
            batches = cls.batches(paths, drawn, replace(plain, damage=kinds), real_masks=real_masks)
            sets[name] = [batches[number] for number in range(VALIDATION_BATCHES)]
        return sets

    def judged(self, network: Network, batches: Sequence[Examples]) -> tuple[float, Tensor]:
        """Mean PSNR inside the hole, and the first batch's columns for the sheet: damaged, filled and true."""
        errors, columns = [], []
        for number, examples in enumerate(batches):
            image, known, *_ = examples
            z = torch.randn(len(image), network.config.latent, generator=torch.Generator().manual_seed(number))
            stages, unscored = examples.judged(network(image, known, z.to(image.device)).stages)
            filled = stages[-1].clamp(-1, 1)
            errors.append(losses.hole_means(((filled - image) / 2).square(), unscored))
            columns.append(torch.cat([image * known + 1 - known, filled, image], dim=2))
        return -10 * torch.cat(errors).clamp(min=1e-5).log10().mean().item(), columns[0]

    @torch.no_grad()
    def validate(self, network: Network, step: int) -> dict[str, float]:
        """The score on each set. Also draws a sheet."""
        device = next(network.parameters()).device
        scores = {}
        columns: list[Tensor] = []
        for name, batches in self.sets.items():
            scores[name], shown = self.judged(network, [batch.on(device) for batch in batches])
            columns += shown.unbind()
            self.writer.add_scalar(f"{self.measure}/{name}", scores[name], step)
        if columns:
            sheet = ((torch.cat(columns, dim=2) + 1) * 127.5).round().byte().permute(1, 2, 0).cpu().numpy()
            self.writer.add_image("samples", sheet, step, dataformats="HWC")
            pyvips.Image.new_from_array(sheet).pngsave(self.run / "samples.png")
        self.writer.flush()
        return scores

    def close(self) -> None:
        self.writer.close()
