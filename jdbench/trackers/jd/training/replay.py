"""The replay memory of the policies' decisions."""

import numpy as np
from numpy.random import Generator

from jdbench.trackers.jd.training.rollouts import Transitions


class Replay:
    """Successes and failures are kept apart, so that the rarer kind is not crowded out."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._kept: dict[bool, Transitions] = {}
        self._seen = {True: 0, False: 0}

    def add(self, steps: Transitions, random: Generator) -> None:
        for success in (True, False):
            new = steps[(steps.outcome > 0) == success]
            self._seen[success] += len(new)
            both = Transitions.concat([self._kept.get(success, new[:0]), new])
            self._kept[success] = both[random.permutation(len(both))[: self._size]]

    def recall(self) -> tuple[Transitions, np.ndarray]:
        """All that is kept, and how many decisions each one stands for."""
        weights = [np.full(len(kept), self._seen[kind] / max(1, len(kept))) for kind, kept in self._kept.items()]
        return Transitions.concat(list(self._kept.values())), np.concatenate(weights)
