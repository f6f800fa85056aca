"""CUDA graphs: a step's kernels, recorded once for each padded shape of its inputs and then launched with one call."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from jdbench.errors import log

Step = Callable[..., Sequence[Tensor]]


def padded(count: int) -> int:
    """The next power of two, or 0."""
    return count and 1 << (count - 1).bit_length()


class Captured(NamedTuple):
    graph: "torch.cuda.CUDAGraph | None"  # None if it cannot be captured.
    inputs: list[Tensor]
    outputs: Sequence[Tensor]


class Graphs:
    """Of one step, which may also work in place on tensors of its own. `clear` once any of those has moved."""

    def __init__(self, device: str, wanted: bool) -> None:
        self.is_on, self.is_warming_up, self.has_failed = wanted and str(device).startswith("cuda"), False, False
        self._device = device
        self._captured: dict[tuple[torch.Size, ...], Captured] = {}

    def run(self, step: Step, *inputs: Tensor) -> Sequence[Tensor]:
        """Each input may be padded with copies of its first row. The outputs hold until the next run."""
        if not self.is_on:
            return step(*inputs)
        shapes = tuple(torch.Size([padded(len(one)), *one.shape[1:]]) for one in inputs)
        self.is_warming_up = shapes not in self._captured
        graph, fixed, outputs = self._captured.get(shapes) or (None, list(map(Tensor.new_empty, inputs, shapes)), ())
        for buffer, given in zip(fixed, inputs, strict=True):
            buffer[: len(given)], buffer[len(given) :] = given, given[:1]
        with torch.cuda.device(self._device):
            if graph:
                graph.replay()
                return outputs
            outputs = step(*fixed)  # cuFFT and cuDNN plan now, which they may not do during a capture.
            if self.is_warming_up:
                self._captured[shapes] = self._capture(step, fixed)
        return outputs

    def clear(self) -> None:
        self._captured.clear()

    def _capture(self, step: Step, inputs: list[Tensor]) -> Captured:
        """A capture runs no kernel, so nothing has changed whether or not it succeeds."""
        if not self.has_failed:
            graph, stream = torch.cuda.CUDAGraph(), torch.cuda.current_stream()
            pool = next((other.graph.pool() for other in self._captured.values() if other.graph), None)
            try:
                with torch.cuda.graph(graph, pool, torch.cuda.Stream(), capture_error_mode="thread_local"):
                    return Captured(graph, inputs, step(*inputs))
            except RuntimeError as error:
                torch.cuda.set_stream(stream)  # A capture that fails to end leaves its own stream current.
                log.warning(f"a step cannot be captured as a CUDA graph, so steps run eagerly, and slower: {error}")
                self.has_failed = True
        return Captured(None, inputs, ())
