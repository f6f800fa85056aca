"""Correlation filters. Features, filters and labels are held as spectra, where scoring every shift is one product.

`ridge_` is the linear filter of MOSSE and DSST, which keeps a numerator and a denominator. `strcf_` is that of Li and
others (2018), which is confined to the target and stays near its last value.
"""

import torch
from torch import Tensor
from torch.fft import irfft2, rfft2

ADMM_ROUNDS = 6
ADMM_PENALTY = 3.0
TAIL = 5  # In standard deviations.


def gaussian(offsets: Tensor) -> Tensor:
    """The response that a filter is taught, at `offsets` standard deviations."""
    return (offsets * offsets).mul_(-0.5).exp_()


def floored_gaussian(offsets: Tensor) -> Tensor:
    """The same, level beyond `TAIL`, so that products of it stay out of the slow denormal range."""
    return gaussian(offsets.clamp(-TAIL, TAIL))


def correlate(features: Tensor, weights: Tensor) -> Tensor:
    return (features * weights.conj()).sum(1, keepdim=True)


def ridge_fit(features: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
    """Of the filter that answers `label`: each channel's numerator, and its share of the denominator."""
    conjugate = features.conj_physical()
    return label * conjugate, features * conjugate


def ridge_respond(features: Tensor, numerator: Tensor, denominator: Tensor, dim: int) -> Tensor:
    """The denominator includes the ridge. `dim` is the channels'."""
    return (numerator * features).sum(dim, keepdim=True) / denominator


def strcf_fit(weights: Tensor, features: Tensor, label: Tensor, stiffness: float, rate: Tensor | float = 1.0) -> Tensor:
    """The filter that minimises |its response - label|^2 + stiffness |its change|^2, or `rate` of the way to it."""
    energy = correlate(features, features).real
    error = (label - correlate(features, weights)).conj() * (rate / (energy + stiffness))
    return (features * error).add_(weights)


def strcf_confine(weights: Tensor, support: Tensor) -> Tensor:
    """The filter cut down to the target, so that it learns the surroundings only as what to reject."""
    return rfft2(irfft2(weights).mul_(support))


def strcf_start(features: Tensor, label: Tensor, support: Tensor) -> Tensor:
    """Fitting and confining, reconciled by ADMM."""
    confined = multiplier = torch.zeros_like(features)
    for _ in range(ADMM_ROUNDS):
        free = strcf_fit(confined - multiplier, features, label, ADMM_PENALTY) + multiplier
        confined = strcf_confine(free, support)
        multiplier = free - confined
    return confined
