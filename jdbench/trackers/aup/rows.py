"""The state of a batch of targets, in tensors that stay where they are, as a CUDA graph needs."""

import torch
from torch import Tensor

from jdbench.trackers.graphs import padded

State = dict[str, Tensor]  # Every tensor has one row per target.


class Rows:
    """The first `count` rows are the targets'. The others are padding: states of some target, which nobody reads."""

    def __init__(self) -> None:
        self.count = 0
        self.columns: State = {}
        self._parts: dict[tuple[int, int], State] = {}

    def append(self, new: State) -> bool:
        """Whether the tensors had to move."""
        first, self.count = self.count, self.count + len(new["box"])
        if is_full := self.count > len(self.columns.get("box", ())):
            old, size = self.columns, padded(self.count)
            self.replace({name: column[:1].expand(size, *column.shape[1:]) for name, column in new.items()})
            write(self.part(0, first), {name: column[:first] for name, column in old.items()})
        write(self.part(first, self.count), new)
        return is_full

    def replace(self, columns: State) -> None:
        self.columns = self.columns | {
            name: column.clone(memory_format=torch.contiguous_format) for name, column in columns.items()
        }
        self._parts.clear()

    def keep(self, rows: Tensor) -> None:
        self.count = len(rows)
        write(self.part(0, self.count), {name: column[rows] for name, column in self.columns.items()})

    def part(self, first: int, end: int) -> State:
        """Views, so that writing to them changes the batch."""
        if (first, end) not in self._parts:
            self._parts[first, end] = {name: column[first:end] for name, column in self.columns.items()}
        return self._parts[first, end]


def write(state: State, changes: State) -> None:
    for name, column in changes.items():
        state[name].copy_(column)
