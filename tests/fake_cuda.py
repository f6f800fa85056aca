"""Stand-ins for CUDA on a CPU. A graph replays the very operations that it recorded, on the very same tensors."""

from contextlib import contextmanager, nullcontext

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from jdbench.trackers.graphs import Graphs

aten = torch.ops.aten
NEED_THE_HOST = (aten._local_scalar_dense, aten.item, aten.is_nonzero, aten.nonzero, aten.lift_fresh)


def tensors(*values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


class Graph(TorchDispatchMode):
    captures = replays = 0

    def __init__(self):
        super().__init__()
        self.steps, self.overwritten = [], []

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        if operation.overloadpacket in NEED_THE_HOST:
            raise RuntimeError(f"{operation} is not permitted when a stream is capturing")
        if operation._schema.is_mutable:
            self.overwritten.append((arguments[0], arguments[0].clone()))
        result = operation(*arguments, **(keywords or {}))
        self.steps.append((operation, arguments, keywords or {}, result))
        return result

    def replay(self):
        Graph.replays += 1
        for operation, arguments, keywords, result in self.steps:
            for old, new in zip(tensors(result), tensors(operation(*arguments, **keywords)), strict=True):
                if old.data_ptr() != new.data_ptr():
                    old.copy_(new)

    def pool(self):
        return None


@contextmanager
def capture(graph, *arguments, **options):
    """A real capture computes nothing, so what this one overwrites is put back."""
    Graph.captures += 1
    try:
        with graph:
            yield
    finally:
        for tensor, before in reversed(graph.overwritten):
            tensor.copy_(before)


def use_graphs(monkeypatch):
    """From now on, trackers on the CPU pad and capture their steps as they do on a GPU."""
    make = Graphs.__init__
    monkeypatch.setattr(Graphs, "__init__", lambda self, device, wanted: make(self, "cuda", wanted))
    monkeypatch.setattr(Graph, "captures", 0)
    monkeypatch.setattr(Graph, "replays", 0)
    for name in ("Stream", "current_stream", "set_stream", "device"):
        monkeypatch.setattr(torch.cuda, name, nullcontext)
    monkeypatch.setattr(torch.cuda, "CUDAGraph", Graph)
    monkeypatch.setattr(torch.cuda, "graph", capture)


class Gpu:
    """The second of two, as torch reports on it. Its work takes no time until somebody waits for it."""

    def __init__(self, monkeypatch):
        self.allocations, self.queued, self.clock = 5, 0.0, 0.0
        monkeypatch.setattr("jdbench.protocols.stepper.perf_counter", lambda: self.clock)
        monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
        monkeypatch.setattr(torch.cuda, "memory_stats", lambda n: {"allocation.all.allocated": n * self.allocations})
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: f"the GPU at {device}")
        monkeypatch.setattr(torch.cuda, "synchronize", self.synchronize)

    def launch(self, seconds):
        self.allocations, self.queued = self.allocations + 1, self.queued + seconds

    def synchronize(self, device):
        if device == "cuda:1":
            self.clock, self.queued = self.clock + self.queued, 0.0
