"""ONNX Runtime's sessions, on the CPU or a GPU."""

import os
from functools import lru_cache
from typing import Literal

import onnxruntime

from secco.bundle import GRAPH, Bundle
from secco.errors import SeccoError

Device = Literal["cpu", "cuda"]

CUDA = "CUDAExecutionProvider"
CUDA_OPTIONS = {"cudnn_conv_algo_search": "HEURISTIC"}
"""The default would time every algorithm anew for each size of window."""
GPU_BUILD = 'pip uninstall onnxruntime; pip install --force-reinstall "onnxruntime-gpu[cuda,cudnn]"'


def cores() -> int:
    return os.process_cpu_count() or 1


def open_session(graph: bytes, threads: int, device: Device = "cpu") -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # with windows of many sizes, patterns nearly double the memory
    options.enable_mem_reuse = False  # planned reuse keeps buffers alive, which the arena would hand on sooner
    options.add_session_config_entry("session.force_spinning_stop", "1")  # free the cores between windows
    onnxruntime.disable_telemetry_events()
    if device == "cuda":
        return _on_cuda(graph, options)
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def _on_cuda(graph: bytes, options: onnxruntime.SessionOptions) -> onnxruntime.InferenceSession:
    """Left to itself, ONNX Runtime would carry on with the CPU."""
    if CUDA not in onnxruntime.get_available_providers():
        raise SeccoError(f"This ONNX Runtime has no CUDA provider. Use --device cpu, or run: {GPU_BUILD}")
    onnxruntime.preload_dlls()
    session = onnxruntime.InferenceSession(graph, options, providers=[(CUDA, CUDA_OPTIONS)])
    if CUDA not in session.get_providers():
        raise SeccoError(
            "ONNX Runtime could not start CUDA, for want of a GPU, its driver or CUDA's libraries."
            f" Use --device cpu, or check nvidia-smi and run: {GPU_BUILD}"
        )
    session.disable_fallback()
    return session


@lru_cache(maxsize=4)
def session_of(bundle: Bundle, threads: int, device: Device) -> onnxruntime.InferenceSession:
    return open_session(bundle.read(GRAPH), threads, device)
