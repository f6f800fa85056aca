"""Where `aup-plus` expects a target, and whether it believes a match.

A match's quality is the filters' response there, as a share of their mean response. Lengths are pixels, or cells where
they are squared. A target that moves steadily can coast through an occlusion, so a poor match of it is doubted early.
For an erratic one, a poor match is still the best guess.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from jdbench.trackers.aup.rows import State

DOUBT, STEADY_DOUBT = 0.38, 0.72  # The least quality that is believed, of an erratic target and of a steady one.
STEADY_VARIANCE = 0.7  # Steadiness falls by e with each such innovation variance.
HYSTERESIS = 0.1  # The extra quality that ends a doubt,
FAR_COST, FAR = 0.15, 200  # and the most that is added to it, for a match this far from the forecast.
FOLLOW = 0.35  # A doubted match is followed down to here. Below it, the box coasts.
PATIENCE = 30  # Doubted frames before a coasting target is not visible.

# A match teaches by this power of its quality. A doubted one teaches half after so many frames, and less if steady.
TRUST_POWER, HALVING, STEADY_DISTRUST = 1.5, 10, 0.7
# Of the moving averages. A young target's are faster.
MOTION_RATE, YOUNG_RATE, RESPONSE_RATE, DOUBTED_RESPONSE_RATE = 0.1, 1.5, 0.02, 0.006
DRAG, ERRATIC_DRAG = 0.98, 0.78  # Of a coasting velocity: at no innovation variance, and from 1 up.

# The prior's variance: added to the innovations', for each doubted frame, and the factor on their sum.
LEAST_VARIANCE, DOUBTED_VARIANCE, PRIOR_WIDTH = 0.1, 0.3, 4
# The Kalman gain's: the same two for the forecast; and the match's, for each squared unit of quality below CLEAR.
LEAST_FORECAST_VARIANCE, DOUBTED_FORECAST_VARIANCE, MATCH_VARIANCE, CLEAR = 0.02, 0.1, 3.0, 0.9


class Verdict(NamedTuple):
    """Each is (N, 1), but for the box's move."""

    believed: Tensor
    trust: Tensor  # How much to learn from the match, from 0 to 1.
    mean_rate: Tensor  # At which the mean responses follow it.
    move: Tensor


def start(boxes: Tensor) -> State:
    zero = torch.zeros_like(boxes[:, :1])
    return {
        "visible": zero == 0,
        "velocity": torch.zeros_like(boxes[:, :2]),
        "innovation_variance": zero + 1,
        "confidence": zero,
        "doubted": zero,
        "age": zero + 1,
    }


def prior_cost(state: State, innovations: Tensor) -> Tensor:
    """(N, S, S): each window's negative log prior under a Cauchy distribution, from its innovations (N, 2, S)."""
    variance = state["innovation_variance"].add(state["doubted"], alpha=DOUBTED_VARIANCE).add_(LEAST_VARIANCE)
    squares = innovations * innovations / variance.mul_(PRIOR_WIDTH)[:, :, None]
    return (squares[:, 1, :, None] + squares[:, 0, None]).log1p_()


def mean_response(state: State, name: str, response: Tensor) -> Tensor:
    """(N, 1, 1). A new target's is its best."""
    return torch.where(state["age"][..., None] > 1, state[name], response.amax((1, 2), keepdim=True)).clamp_(min=1e-3)


def update(
    state: State, quality: Tensor, innovation: Tensor, cell: Tensor, is_scanning: Tensor, recover: bool
) -> tuple[Verdict, State]:
    """For a match that is `innovation` from the forecast. A scan is in vain unless it beats the last match."""
    velocity, before, variance = state["velocity"], state["doubted"], state["innovation_variance"]
    squared = (innovation / cell).square_().sum(1, keepdim=True).clamp_(max=FAR)
    steadiness, was_doubted = (variance / -STEADY_VARIANCE).exp_(), before > 0
    cost = squared * (FAR_COST / FAR) * was_doubted
    worth = quality - cost
    believed = worth > (steadiness * (STEADY_DOUBT - DOUBT)).add_(DOUBT).add_(was_doubted, alpha=HYSTERESIS)
    believed |= not recover
    is_doubted = ~believed
    in_vain = is_scanning & (worth <= state["confidence"]) & is_doubted
    followed = believed | ((worth - cost > FOLLOW) & ~in_vain)
    confidence = torch.where(in_vain, state["confidence"], quality.clamp(0, 1))

    spread = variance.add(before, alpha=DOUBTED_FORECAST_VARIANCE).add_(LEAST_FORECAST_VARIANCE)
    gain = spread / (CLEAR - quality).clamp_(min=0).square_().mul_(MATCH_VARIANCE).add_(spread)
    correction, age, doubted = innovation * (gain * followed), state["age"] + 1, (before + 1).mul_(is_doubted)
    rate, drag = (YOUNG_RATE / age).clamp_(min=MOTION_RATE), variance.clamp(max=1).mul_(ERRATIC_DRAG - DRAG).add_(DRAG)
    changes = {
        "velocity": torch.where(believed, velocity + correction * rate / (1 + before), velocity * drag),
        "innovation_variance": variance.lerp(squared, believed * rate),
        "confidence": confidence,
        "doubted": doubted,
        "age": age,
        "visible": (doubted <= PATIENCE) | (confidence > FOLLOW),
    }
    weight = followed / (doubted / HALVING + 1) * (1 - STEADY_DISTRUST * steadiness * is_doubted)
    mean_rate = torch.where(believed, age.reciprocal().clamp_(min=RESPONSE_RATE), weight * DOUBTED_RESPONSE_RATE)
    return Verdict(believed, confidence.pow(TRUST_POWER).mul_(weight), mean_rate, velocity + correction), changes
