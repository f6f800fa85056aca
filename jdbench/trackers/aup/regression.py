"""Box regression against the first frame, which undoes the drift of filters that learn from their own boxes.

The network sees only how alike places are, never their features, so that it works on any kind of object.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import grid_sample, normalize

from jdbench.trackers.aup.mobilenet import CHANNELS
from jdbench.trackers.aup.rows import State
from jdbench.utils.hashing import files_hash

WEIGHTS = Path(__file__).parent / "weights" / "regressor.safetensors"
# Places along each side, and how many of the box's sides they span.
TEMPLATE, SEARCH = (5, 1.2), (9, 1.8)
CENTRING = 0.7  # The share of the template's mean that is taken out of all features.
WIDTH = 32
UNIT = 0.2  # Of the outputs.
CLOSE = 0.04  # A correction that is expected to err by more counts for less: twice this for the sides.
MOST_WEIGHT = 1.5


def pool(maps: list[Tensor], place: Tensor, size: Tensor, grid: tuple[int, float]) -> Tensor:
    """The maps (N, H, W, C) at a grid over a box, as (N, their channels, places). A map spans -1 to 1."""
    points = _grid(*grid, size.device) * size[:, None, None] + place[:, None, None]
    planes = (one.permute(0, 3, 1, 2) for one in maps)
    pooled = [grid_sample(one, points, padding_mode="border", align_corners=True) for one in planes]
    return torch.cat(pooled, 1).flatten(2)


def similarities(template: Tensor, searched: Tensor) -> Tensor:
    """(N, K, 9, 9): in each map, each searched place's cosine similarity to the template's, and to the middle."""
    side = SEARCH[0]
    middle = searched.unflatten(2, (side, side))[..., side // 3 : -side // 3, side // 3 : -side // 3].mean((2, 3))
    every = torch.cat([template, middle[..., None], searched], 2).sub_(template.mean(2, keepdim=True), alpha=CENTRING)
    units = (normalize(one, dim=1) for one in every.split(CHANNELS, 1))
    return torch.cat([one[..., : -(side**2)].mT @ one[..., -(side**2) :] for one in units], 1).unflatten(
        2, (side, side)
    )


class Regressor(nn.Sequential):
    def __init__(self) -> None:
        super().__init__(
            nn.Conv2d(len(CHANNELS) * (TEMPLATE[0] ** 2 + 1), WIDTH, 1),
            nn.ReLU(),
            nn.Conv2d(WIDTH, WIDTH, 3),
            nn.ReLU(),
            nn.Conv2d(WIDTH, WIDTH, 3, 2),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(9 * WIDTH, 2 * WIDTH),
            nn.ReLU(),
            nn.Linear(2 * WIDTH, 8),
        )

    def estimate(self, volume: Tensor) -> tuple[Tensor, Tensor]:
        """(N, 4) twice: the correction, and its mean absolute error.

        That is to the centre in the box's sides, and to the logarithms of its width and height.
        """
        correction, log_error = self(volume).chunk(2, 1)
        return correction * UNIT, log_error.exp() * UNIT

    def start(self, maps: list[Tensor], size: Tensor) -> State:
        """From the first frame, whose box needs no correction: what is estimated there is this target's bias."""
        template, searched = (pool(maps, torch.zeros_like(size), size, grid) for grid in (TEMPLATE, SEARCH))
        return {"template": template, "bias": self.estimate(similarities(template, searched))[0]}

    def correct(self, state: State, maps: list[Tensor], place: Tensor, size: Tensor) -> Tensor:
        """The correction to a box, weighted by how far it can be relied on."""
        correction, error = self.estimate(similarities(state["template"], pool(maps, place, size, SEARCH)))
        error[:, 2:] /= 2
        return correction.sub_(state["bias"]).mul_((CLOSE / error).clamp_(max=MOST_WEIGHT))


@cache
def regressor(device: str) -> Regressor:
    with torch.device("meta"):  # So that no random number is drawn.
        network = Regressor()
    network.load_state_dict(load_file(WEIGHTS), assign=True)
    return network.requires_grad_(False).to(device)


def provenance() -> dict[str, Any]:
    """A hash of the packaged weights, and the videos that trained the regressor."""
    with safe_open(WEIGHTS, "np") as file:
        videos = json.loads(file.metadata()["trained_on"])
    return {"weights": files_hash(sorted(WEIGHTS.parent.glob("*.safetensors"))), "trained_on": videos}


@cache
def _grid(side: int, span: float, device: torch.device) -> Tensor:
    steps = torch.linspace(-span / 2, span / 2, side, device=device)
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"), 2)
