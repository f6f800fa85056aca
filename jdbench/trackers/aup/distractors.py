"""Distractors: other peaks of the deep filter's response, followed so that they are not taken for the target.

The idea is KeepTrack's (Mayer and others, 2021), with mean shift in place of its learned matching.
"""

import torch
from torch import Tensor
from torch.nn.functional import max_pool2d

from jdbench.trackers.aup.rows import State
from jdbench.trackers.correlation import floored_gaussian

COUNT = 3
# In the target's sides:
REACH = 0.35  # how far from its forecast a distractor is looked for, and has a cost;
APART = 0.8  # how near the target it can still be told from it;
NEAR = 2.0  # and from how far it crowds the target.
WEAKEST, STRONG = 0.15, 0.3  # Responses, as shares of the target's usual one.
FADE = 0.95  # Of the strength of one that is not seen.
VELOCITY_RATE = 0.15


def start(boxes: Tensor) -> State:
    zeros = boxes.new_zeros(len(boxes), COUNT, 2)
    return {"distractors": zeros, "distractor_velocities": zeros, "distractor_strengths": zeros[..., :1]}


def coast(state: State) -> None:
    state["distractors"] += state["distractor_velocities"]


def cost(state: State, places: Tensor, size: Tensor) -> Tensor:
    """(N, S, S), from 0 to 1, over a grid's columns and rows (N, 2, S) in pixels."""
    weights = (state["distractor_strengths"][..., None] / STRONG).clamp_(max=1)
    return _nearness(places, state["distractors"], size * REACH).mul_(weights).amax(1)


def crowding(state: State, place: Tensor, size: Tensor) -> Tensor:
    """(N, 1, 1), from 0 to 1: how near a distractor is."""
    return cost(state, place[:, :, None], size * (NEAR / REACH))


def update(
    state: State, response: Tensor, places: Tensor, centre: Tensor, size: Tensor, believed: Tensor, looked: Tensor
) -> State:
    """Each moves to the response near it, unless the target is there too. The best other peak replaces a weaker one.

    While the target is not `believed`, it may be any of the peaks: then none is added, and none grows stronger.
    """
    forecast, strengths = state["distractors"], state["distractor_strengths"]
    believed, looked, response = believed[..., None], looked[..., None], response[:, None]
    is_peak = response == max_pool2d(response, 3, 1, 1)
    is_target = (_nearness(places, centre[:, None], size * APART) > 0.6) & believed[..., None]
    response, near = response.clamp(min=0) * ~is_target, _nearness(places, forecast, size * REACH)

    votes = near * response * response
    total = votes.sum((2, 3))[..., None] + 1e-3
    found = (torch.stack([votes.sum(2), votes.sum(3)], 2) * (places[:, None] - forecast[..., None])).sum(3) / total
    seen = (votes * response).sum((2, 3))[..., None] / total
    is_apart = (((forecast - centre[:, None]) / size[:, None]).norm(dim=2, keepdim=True) > APART) | ~believed
    is_seen = is_apart & (strengths > WEAKEST / 2) & (seen > WEAKEST)
    innovation = found * is_seen
    unseen = torch.where(looked, strengths * FADE, strengths)
    strengths = torch.where(is_seen, torch.where(believed, seen, seen.minimum(strengths)), unseen)

    is_free = (near * (strengths[..., None] > WEAKEST)).amax(1, keepdim=True) < 0.1
    best, window = (response * (is_peak & is_free)).flatten(2).max(2, keepdim=True)
    weakest, slot = strengths.min(1, keepdim=True)
    is_new = (best > weakest.clamp(min=WEAKEST)) & believed & (torch.arange(COUNT, device=slot.device)[:, None] == slot)
    new = places.gather(2, torch.cat([window % places.shape[2], window // places.shape[2]], 1)).mT
    return {
        "distractors": torch.where(is_new, new, forecast + innovation),
        "distractor_velocities": state["distractor_velocities"].add(innovation, alpha=VELOCITY_RATE).mul_(~is_new),
        "distractor_strengths": torch.where(is_new, best, strengths),
    }


def _nearness(places: Tensor, points: Tensor, reach: Tensor) -> Tensor:
    """(N, K, S, S): Gaussians around `points` (N, K, 2)."""
    profiles = floored_gaussian((places[:, None] - points[..., None]) / reach[:, None, :, None])
    return profiles[:, :, 1, :, None] * profiles[:, :, 0, None]
