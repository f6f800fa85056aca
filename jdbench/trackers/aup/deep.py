"""A 3 by 3 filter on MobileNet's features, learned online by steepest descent as in DiMP (Bhat and others, 2019).

It is coarse, and holds on to a target that turns, deforms or blurs. Lengths are in its own cells.
"""

import math

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, fold, normalize, pad

from jdbench.trackers.aup import memory
from jdbench.trackers.aup.mobilenet import STRIDE, mobilenet
from jdbench.trackers.aup.rows import State
from jdbench.trackers.correlation import floored_gaussian
from jdbench.trackers.crops import Patch
from jdbench.trackers.tensors import outer, ticks

SIDE = 3
LABEL_WIDTH = 0.22  # Of the target's mean side.
BACKGROUND = 0.05  # Where the label is below this, a negative response is no error.
RIDGE = 0.135
SHRINKAGE = 0.4  # Of the features' second moments, whose inverse preconditions the descent.
# Of the first frame: degrees turned, -1 if mirrored, and the target's place along x and y.
VIEWS = ((0, 1, 0, 0), (0, -1, 0.5, 0.25), (20, 1, -0.25, 0.5), (-20, 1, 0.5, -0.5))
FIRST_WEIGHT = 2.5  # Of each view. A later sample's is at most 1.
FIRST_ROUNDS = 6


class DeepFilter:
    def __init__(self, cells: int, device: str) -> None:
        self.cells, self.places, self._backbone = cells, ticks(cells, device), mobilenet(device)
        self._steps = ticks(STRIDE * (cells - 1) + 1, device) / STRIDE

    def maps(self, patch: Patch, centre: Tensor, cell: Tensor) -> list[Tensor]:
        return self._backbone(patch.sample(patch.colour, centre, cell[:, None], self._steps))

    def respond(self, samples: Tensor, weights: Tensor) -> Tensor:
        """(N, K, cells, cells), from K samples (N, K, cells * cells, C) and filters (N, 9, C)."""
        return fold((weights[:, None] @ samples.mT).flatten(1, 2), self.cells, SIDE, padding=SIDE // 2)

    def label(self, place: Tensor, size: Tensor) -> Tensor:
        """The response wanted for a target at `place`."""
        width = size.prod(1).sqrt_()[:, None, None] * LABEL_WIDTH
        return outer(floored_gaussian((self.places - place[:, :, None]) / width))

    def start(self, patch: Patch, centre: Tensor, cell: Tensor, size: Tensor) -> tuple[State, list[Tensor]]:
        """The state, and the maps of the first frame as it is."""
        views = [self._view(patch, centre, cell, *view) for view in VIEWS]
        samples = torch.stack(list(map(describe, views)), 1)
        places = (torch.stack([size[:, 0] * 0 + x, size[:, 0] * 0 + y], 1) for *_, x, y in VIEWS)
        labels, cells = torch.stack([self.label(place, size) for place in places], 1), samples.flatten(1, 2)
        count, length, channels = cells.shape
        moments = cells.mT @ cells / length + torch.eye(channels, device=cells.device) * (SHRINKAGE / channels)
        state = {
            "samples": samples,
            "labels": labels,
            "responses": torch.zeros_like(labels),
            "sample_weights": torch.full_like(labels[..., :1, :1], FIRST_WEIGHT),
            "deep_filter": cells.new_zeros(count, SIDE * SIDE, channels),
            "preconditioner": torch.linalg.inv_ex(moments).inverse,
        }
        for _ in range(FIRST_ROUNDS):
            self.descend(state)
        return state | memory.start(state), views[0]

    def descend(self, state: State, rate: Tensor | float = 1.0) -> None:
        """`rate` of a step to the least weighted squared error along the gradient, in place."""
        samples, responses, labels, weights = (state[key] for key in ("samples", "responses", "labels", "deep_filter"))
        counted = ((labels > BACKGROUND) | (responses > 0)) * state["sample_weights"]
        ridge = state["sample_weights"].sum(1) * RIDGE
        errors = pad((responses - labels).mul_(counted), [SIDE // 2] * 4)
        shifted = errors.unfold(2, self.cells, 1).unfold(3, self.cells, 1).flatten(4).flatten(2, 3)
        gradient = (shifted @ samples).sum(1).addcmul_(weights, ridge)
        direction = gradient @ state["preconditioner"]
        change = self.respond(samples, direction)
        curvature = _total(change * change * counted).addcmul_(_total(direction * direction), ridge)
        step = _total(gradient * direction).div_(curvature.clamp_(min=1e-12)).mul_(rate)
        weights.addcmul_(direction, step, value=-1)
        responses.addcmul_(change, step[..., None], value=-1)

    def _view(
        self, patch: Patch, centre: Tensor, cell: Tensor, degrees: int, side: int, x: float, y: float
    ) -> list[Tensor]:
        across, down = (self._steps - x) * cell[:, :1] * side, (self._steps - y) * cell[:, 1:]
        turn = complex(math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))
        offsets = torch.view_as_real(torch.complex(across[:, None], down[:, :, None]) * turn)
        return self._backbone(patch.sample_at(patch.colour, offsets + centre[:, None, None]))


def describe(maps: list[Tensor]) -> Tensor:
    """(N, cells * cells, C): a unit vector for each cell, to which both maps add alike."""
    fine, coarse = maps
    pooled = avg_pool2d(fine.permute(0, 3, 1, 2), 3, 2, 1, count_include_pad=False).permute(0, 2, 3, 1)
    return torch.cat([normalize(pooled, dim=3), normalize(coarse, dim=3)], 3).flatten(1, 2).mul_(0.5**0.5)


def _total(values: Tensor) -> Tensor:
    return values.flatten(1).sum(1)[:, None, None]
