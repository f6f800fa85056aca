"""Small tensor helpers that the built-in trackers share."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController
from torch import Tensor


@contextmanager
def own_threads() -> Iterator[int]:
    """Run each operation on the calling thread. Gives the number of threads that torch would have used.

    An operation that is split among threads rounds by where it is split.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield threads
    finally:
        torch.set_num_threads(threads)


@contextmanager
def own_blas_thread() -> Iterator[None]:
    """The same for NumPy's products, whose other threads would wait for a core far longer than small ones take."""
    before = [(library, library.get_num_threads()) for library in _blas_libraries()]
    for library, _ in before:
        library.set_num_threads(1)
    try:
        yield
    finally:
        for library, threads in before:
            library.set_num_threads(threads)


@cache
def _blas_libraries() -> list[Any]:
    """threadpoolctl's own limiter takes as long as a small frame."""
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


@contextmanager
def reproducible(device: str, seed: int) -> Iterator[None]:
    """Seeded and, off the CPU, with kernels that add up in a fixed order. The caller's settings return afterwards."""
    with ExitStack() as restore:
        restore.enter_context(torch.random.fork_rng([device] if device.startswith("cuda") else []))
        torch.manual_seed(seed)
        if device != "cpu":
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # Older releases of torch insist on it.
            restore.callback(torch.set_deterministic_debug_mode, torch.get_deterministic_debug_mode())
            torch.set_deterministic_debug_mode("warn")
        yield


def upload(values: NDArray[Any], device: str | torch.device) -> Tensor:
    return torch.from_numpy(values.astype(np.float32)).to(device, non_blocking=True)


def download(*tensors: Tensor) -> list[NDArray[np.float32]]:
    """The tensors as arrays, in one transfer: a step's only synchronisation."""
    flat = torch.cat([tensor.flatten() for tensor in tensors]).cpu().numpy()
    parts = np.split(flat, np.cumsum([tensor.numel() for tensor in tensors[:-1]], dtype=int))
    return [part.reshape(tensor.shape) for part, tensor in zip(parts, tensors, strict=True)]


def blend(old: Tensor, new: Tensor, rate: Tensor | float) -> Tensor:
    """One step of an exponential moving average."""
    return (new - old).mul_(rate).add_(old)


def ticks(count: int, device: str | torch.device) -> Tensor:
    """The centres of `count` unit steps, measured from their middle."""
    return torch.linspace((1 - count) / 2, (count - 1) / 2, count, device=device)


def outer(axes: Tensor) -> Tensor:
    """Maps (N, S, S) from their profiles (N, 2, S) along x and y."""
    return axes[:, 1, :, None] * axes[:, 0, None]
