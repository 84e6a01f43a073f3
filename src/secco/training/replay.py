"""CUDA graphs. A small network's step is thousands of tiny kernels, and launching them takes longer than they run."""

import copy
from collections.abc import Callable, Hashable
from typing import NamedTuple

import torch
from torch import Tensor

from secco.training.batches import Examples

Terms = dict[str, Tensor]


class Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    examples: Examples
    terms: Terms


class Replayed:
    """Runs `update` as it is on the first batch of each kind, records it on the second, and replays that from then on.

    `update` must never wait for the GPU, and whatever changes between its calls must live in tensors there.
    """

    def __init__(self, update: Callable[[Examples, bool], Terms]) -> None:
        self.update, self.stream = update, torch.cuda.Stream()
        self.pool = torch.cuda.graph_pool_handle()  # recordings never overlap, so they share their memory
        self.recordings: dict[Hashable, Recording | None] = {}

    def __call__(self, examples: Examples, penalise: bool) -> Terms:
        kind = examples.image.shape, examples.lost is None, penalise
        if kind not in self.recordings:
            self.recordings[kind] = None
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                terms = self.update(examples, penalise)
            self.stream.synchronize()
            return terms
        recording = self.recordings[kind] = self.recordings[kind] or self._record(examples, penalise)
        for recorded, given in zip(recording.examples, examples, strict=True):
            if recorded is not None and given is not None:
                recorded.copy_(given)
        recording.graph.replay()
        return {name: term.clone() for name, term in recording.terms.items()}

    def _record(self, examples: Examples, penalise: bool) -> Recording:
        graph, examples = torch.cuda.CUDAGraph(), copy.deepcopy(examples)
        # The loader's thread goes on pinning memory meanwhile.
        with torch.cuda.graph(graph, self.pool, self.stream, capture_error_mode="thread_local"):
            return Recording(graph, examples, self.update(examples, penalise))
