"""DSST's scale filter (Danelljan and others, 2014), once for a target's size and once for its aspect ratio."""

import math

import torch
from torch import Tensor
from torch.fft import irfft, rfft

from jdbench.trackers.aup.foreground import coverage
from jdbench.trackers.aup.hog import Hog
from jdbench.trackers.aup.rows import State
from jdbench.trackers.correlation import gaussian, ridge_fit, ridge_respond
from jdbench.trackers.crops import Patch
from jdbench.trackers.tensors import blend, ticks

CROPS = 7
STEP = 0.055  # Between crops, in the logarithm of a side.
CELLS = 8
MARGIN = 1.2  # A crop's sides, over the box's.
RING = 1.4  # Likewise for what counts as just around a box.
RIDGE = 1.5e-4
RATE = 0.025
CONTRAST = 0.35  # The weight of colour here, over its weight in the search.
MOST_GROWTH = 8.0


class ScaleFilter:
    """Axis 0 grows both sides of the box. Axis 1 widens it as much as it shortens it."""

    def __init__(self, scale_rate: float, aspect_rate: float, device: str) -> None:
        self._rates = torch.tensor([scale_rate, aspect_rate]).to(device)
        self._axes = torch.tensor([[STEP, STEP], [STEP, -STEP]]).to(device)  # From steps to the sides' logarithms.
        is_free = (self._rates > 0)[:, None]
        self._free = is_free * self._axes / (2 * STEP**2)  # And back, along the axes that may change.
        self._hog = Hog(CELLS, 1, device)
        self._steps = ticks(CROPS, device)
        self._hann = (self._steps[:, None] * (math.pi / (CROPS + 1))).cos() ** 2
        both = torch.cat([self._steps, self._steps]), torch.cat([self._steps, -self._steps])
        self._factors = (torch.stack(both, 1) * STEP).exp()

    def describe(self, patch: Patch, centre: Tensor, size: Tensor) -> Tensor:
        """(N, axes, frequencies, features)."""
        steps = self._hog.steps
        crops = patch.sample(patch.grey, centre, size[:, None] * MARGIN * self._factors, steps)
        features = self._hog.describe(crops.view(-1, len(steps), len(steps))).view(len(size), 2, CROPS, -1)
        features -= features.mean(3, keepdim=True)
        length = (features * features).sum(3, keepdim=True).add_(1e-3).sqrt_()
        return rfft(features.mul_(self._hann / length), dim=2)

    def fit(self, features: Tensor, steps: Tensor) -> Tensor:
        """The filter that answers `steps` (N, axes) to these features: its numerators, then its denominator."""
        numerators, energies = ridge_fit(features, rfft(gaussian(self._steps - steps[:, :, None]))[..., None])
        return torch.cat([numerators, energies.sum(3, keepdim=True)], 3)

    def respond(self, features: Tensor, model: Tensor) -> Tensor:
        """(N, axes, crops)."""
        return irfft(ridge_respond(features, model[..., :-1], model[..., -1:].real + RIDGE, 3)[..., 0], CROPS)

    def contrast(self, foreground: Tensor, distances: Tensor, half: Tensor) -> Tensor:
        """For each crop, how much more of the target's colour lies in it than just around it."""
        halves = (half[:, None] * self._factors)[..., None]
        covers = coverage(distances[:, None], torch.cat([halves, halves * RING], 1))
        inner, whole = ((covers[:, :, 1] @ foreground) * covers[:, :, 0]).sum(2).view(-1, 2, 2, CROPS).unbind(1)
        return (inner + inner - whole) * CONTRAST / (4 * halves.prod(2).view_as(inner))

    def update(
        self,
        state: State,
        crops: Tensor,
        contrast: Tensor,
        size: Tensor,
        resized: Tensor | None,
        trust: Tensor,
        anchor: float,
    ) -> tuple[Tensor, Tensor]:
        """The new size and the new filter. `resized` is a change to the sides' logarithms from elsewhere."""
        first_size, model = state["first_size"], state["scale_filter"]
        scores = self.respond(crops, blend(model, state["first_scale_filter"], anchor)).add_(contrast)
        steps = best_steps(scores).mul_(self._rates).mul_(trust)
        if resized is not None:
            steps += resized @ self._free.T
        size = (steps @ self._axes).exp_().mul_(size).clamp_(first_size / MOST_GROWTH, first_size * MOST_GROWTH)
        return size, blend(model, self.fit(crops, steps), trust[..., None, None] * RATE)


def best_steps(scores: Tensor) -> Tensor:
    """Where each axis peaks, by a parabola through its best three crops."""
    before = scores[..., 1:-1].argmax(2, keepdim=True)
    left, top, right = scores.gather(2, before + torch.arange(3, device=scores.device)).unbind(2)
    between = ((left - right) / (left + right - top - top).clamp_(max=-1e-6)).clamp_(-1, 1) / 2
    return between + before[..., 0] - (CROPS // 2 - 1)
