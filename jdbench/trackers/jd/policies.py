"""What policies are, and the paper's heuristic ones."""

from typing import Protocol

import numpy as np
from torch import Tensor

from jdbench.boxes import Floats
from jdbench.trackers.jd.evidence import State
from jdbench.trackers.jd.tracklets import Statuses


class Policies(Protocol):
    width: int  # Of what `embed` gives.

    def embed(self, image: Tensor, boxes: Tensor) -> Tensor:
        """A row of numbers for each box, worked out on the device."""

    def act(self, state: State) -> tuple[Statuses, Floats]:
        """Each track's jump, as its new status, and its diffusion, as a move."""


class Heuristics:
    """The status follows the detector and the depth order; the box is the Kalman filter's."""

    width = 0

    def embed(self, image: Tensor, boxes: Tensor) -> Tensor:
        return boxes[:, :0]

    def act(self, state: State) -> tuple[Statuses, Floats]:
        return state.rule.copy(), np.zeros((len(state), 4))
