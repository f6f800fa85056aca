"""The deep filter's training set: views of the first frame, and later samples of every age.

Slots are reused as in the Tower of Hanoi, the k-th by one sample in 2^k. So their ages are spread evenly in the
logarithm, and the oldest is hundreds of samples old.
"""

from functools import cache

import torch
from torch import Tensor

from jdbench.trackers.aup.rows import State

AGES = 8
ENTRIES = ("samples", "labels", "responses", "sample_weights")  # Each is (N, slots, ...).


def start(first: State) -> State:
    """Empty slots before the first frame's."""
    empty = {name: first[name].new_zeros(len(first[name]), AGES, *first[name].shape[2:]) for name in ENTRIES}
    count = torch.zeros_like(first["labels"][:, 0, 0, 0], dtype=torch.long)
    return {name: torch.cat([empty[name], first[name]], 1) for name in ENTRIES} | {"remembered": count}


def add(state: State, *entries: Tensor) -> None:
    """In place, for the targets whose new sample has any weight."""
    count, is_kept = state["remembered"], entries[-1].flatten() > 0
    slots = _slots(count.device)
    place = torch.arange(len(count), device=count.device), slots[count % len(slots)]
    for name, new in zip(ENTRIES, entries, strict=True):
        state[name][place] = torch.where(is_kept[:, None, None], new, state[name][place])
    count += is_kept


@cache
def _slots(device: torch.device) -> Tensor:
    """For each sample of one cycle: how many times 2 divides its number."""
    return torch.tensor([(number & -number).bit_length() - 1 for number in range(1, 2 ** (AGES - 1) + 1)]).to(device)
