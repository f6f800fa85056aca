"""The three networks: jump, diffusion and association.

Each is a function of its weights, which takes tensors in training and NumPy's arrays in tracking. A frame's rows are
so few that torch's cost for each call would be most of the time.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from jdbench.trackers.jd.evidence import CUES, EVIDENCE
from jdbench.trackers.jd.pairs import INPUTS, PRIOR
from jdbench.trackers.jd.stem import CHANNELS, cells
from jdbench.trackers.jd.tracklets import HISTORY, Vectors
from jdbench.tracks import Ints
from jdbench.utils.jit import jit

Array = Any  # A tensor, or NumPy's.
Weights = Mapping[str, Array]

EMBEDDING = 16
HIDDEN, PAIR_HIDDEN = 48, 96
MOVE_SCALE = 4
PRIOR_WEIGHT = 2  # The association starts from the hand-weighted one.


@dataclass(frozen=True)
class Design:
    """The departures from the paper that are built into a set of weights."""

    crop: tuple[int, int] = (48, 24)  # Height and width.
    evidence: bool = True  # The heads also read geometry and the detector, and a jump may lead to invisible.
    association: bool = True  # It is learned too.

    @property
    def features(self) -> int:
        return CHANNELS * math.prod(cells(self.crop))


PAPER = Design(crop=(112, 112), evidence=False, association=False)


def initial_weights(design: Design, seed: int) -> dict[str, Tensor]:
    """Last layers start by answering 0. The embeddings have no biases, so that no crop gives zeros."""
    random, weights = torch.Generator().manual_seed(seed), {}

    def layer(name: str, inputs: int, outputs: int, *, bias: bool = True, last: bool = False) -> None:
        weights[f"{name}.weight"] = (2 * torch.rand(outputs, inputs, generator=random) - 1) * (not last) / inputs**0.5
        weights.update({f"{name}.bias": torch.zeros(outputs)} if bias else {})

    for head, answers, inputs, outputs in (("jump", 2, EVIDENCE + 1, 3), ("diffusion", 3, EVIDENCE, 4 * (CUES + 1))):
        layer(f"embedding.{head}.1", design.features, HIDDEN, bias=False)
        layer(f"embedding.{head}.3", HIDDEN, EMBEDDING, bias=False)
        layer(f"{head}.last", EMBEDDING + HISTORY, answers, last=True)
        if design.evidence:
            layer(f"{head}.weigh.0", inputs, HIDDEN)
            layer(f"{head}.weigh.2", HIDDEN, HIDDEN)
            layer(f"{head}.weigh.4", HIDDEN, outputs, last=True)
    if design.association:
        layer("association.0", INPUTS, PAIR_HIDDEN)
        for name in ("1", "2", "3"):
            layer(f"association.{name}", PAIR_HIDDEN, PAIR_HIDDEN)
        for name in ("track", "detection"):
            layer(f"association.{name}", PAIR_HIDDEN, PAIR_HIDDEN, bias=False)
        layer("association.4", PAIR_HIDDEN, 1, last=True)
    return weights


def embed(weights: Weights, head: str, features: Array) -> Array:
    """One policy's two fully connected layers on the shared convolutions."""
    return _relu(_linear(weights, f"embedding.{head}.3", _relu(_linear(weights, f"embedding.{head}.1", features))))


def jump(weights: Weights, embedded: Array, state: Any) -> tuple[Array, Array]:
    """Logits of visible and occluded by the paper's network; and the policy's, with invisible if it may."""
    xp = _library(embedded)
    paper = _linear(weights, "jump.last", xp.concatenate([embedded, state.jumps], axis=1))
    if "jump.weigh.0.weight" not in weights:
        return paper, paper
    occluded = (1 + xp.tanh((paper[:, 1:] - paper[:, :1]) / 2)) / 2
    return paper, _mlp(weights, "jump.weigh", xp.concatenate([state.evidence, occluded], axis=1))


def diffusion(weights: Weights, embedded: Array, state: Any) -> tuple[Array, Array]:
    """The move to where the paper's network puts the track; and the policy's, which weighs it with the cues."""
    xp = _library(embedded)
    shift_and_scale = _linear(weights, "diffusion.last", xp.concatenate([embedded, state.moves], axis=1)) / MOVE_SCALE
    paper = xp.concatenate([state.cropped_at[:, :3] + shift_and_scale, state.cropped_at[:, 3:]], axis=1)
    if "diffusion.weigh.0.weight" not in weights:
        return paper, paper * (state.detection < 0)[:, None]
    cues = xp.concatenate([state.cues, paper[:, None]], axis=1)
    return paper, (xp.tanh(_mlp(weights, "diffusion.weigh", state.evidence)).reshape(cues.shape) * cues).sum(axis=1)


def associate(weights: Weights, inputs: Array, tracks: Ints, detections: Ints) -> Array:
    """Each pair's logit. It is weighed with the best that its track's pairs show, and its detection's.

    Tracks and detections are numbered from 0. The pairs without a track count as one track's.
    """
    pairs = _relu(_linear(weights, "association.1", _relu(_linear(weights, "association.0", inputs))))
    mixed = _linear(weights, "association.2", pairs)
    for name, groups in (("track", tracks), ("detection", detections)):
        if isinstance(pairs, Tensor):
            best = pairs.gather(0, torch.from_numpy(_argmax_by_group(pairs.detach().numpy(), groups)))
            mixed = mixed + _linear(weights, f"association.{name}", best).index_select(0, torch.from_numpy(groups))
        else:
            mixed += _linear(weights, f"association.{name}", _max_by_group(pairs, groups)).take(groups, 0)
    correction = _linear(weights, "association.4", _relu(_linear(weights, "association.3", _relu(mixed))))[:, 0]
    return correction + PRIOR_WEIGHT * inputs[:, PRIOR]


def _library(array: Array) -> Any:
    return torch if isinstance(array, Tensor) else np


def _linear(weights: Weights, name: str, inputs: Array) -> Array:
    outputs = inputs @ weights[f"{name}.weight"].T
    if (bias := weights.get(f"{name}.bias")) is not None:
        outputs += bias
    return outputs


def _relu(values: Array) -> Array:
    return values.relu_() if isinstance(values, Tensor) else np.maximum(values, 0, out=values)


def _mlp(weights: Weights, name: str, inputs: Array) -> Array:
    """Two hidden layers with SiLU."""
    for layer in (0, 2):
        half = _linear(weights, f"{name}.{layer}", inputs) / 2
        inputs = half + half * _library(half).tanh(half)
    return _linear(weights, f"{name}.4", inputs)


@jit
def _max_by_group(values: Vectors, groups: Ints) -> Vectors:
    """Of values that are 0 or more."""
    count = 0
    for group in groups:
        count = max(count, group + 1)
    best = np.zeros((count, values.shape[1]), np.float32)
    for row, group in enumerate(groups):
        for column in range(values.shape[1]):
            best[group, column] = max(best[group, column], values[row, column])
    return best


@jit
def _argmax_by_group(values: Vectors, groups: Ints) -> Ints:
    best = _max_by_group(values, groups)
    rows = np.zeros(best.shape, np.int64)
    for row, group in enumerate(groups):
        for column in range(values.shape[1]):
            rows[group, column] = row if values[row, column] == best[group, column] else rows[group, column]
    return rows
