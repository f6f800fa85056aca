"""Where `aup-plus` searches for a lost target: ever farther and at several sizes, as in FuCoLoT (Lukežič and others,
2018), until that is the whole frame. It searches one region a frame, so that a lost target costs no more."""

import torch
from torch import Tensor

WAIT = 4  # Doubted frames before the first scan.
STAY = 4  # One search in this many is still made at the box.
REACH_A_FRAME = 0.3  # In search regions.
INSET = 0.3  # Of a region: how near to the frame's edge its centre goes.
PLASTIC = 1.3247179572  # Multiples of its inverse powers cover a square evenly.
ZOOM = 0.35  # The most that a scan's size differs from the box's, in the logarithm.


def is_scanning(doubted: Tensor) -> Tensor:
    return (doubted > WAIT) & (doubted % STAY > 0)


def scan(doubted: Tensor, forecast: Tensor, extent: Tensor, frame: Tensor) -> tuple[Tensor, Tensor]:
    """The centre of the region to search, and what to multiply the target's size by. With no `doubted` frame, they
    are the forecast and 1."""
    reach, inset = extent * (doubted * REACH_A_FRAME), extent * INSET
    low, high = (forecast - reach).maximum(forecast.clamp(max=0)), (forecast + reach).minimum(forecast.maximum(frame))
    centre = low.lerp(high, torch.cat([doubted / PLASTIC, doubted / PLASTIC**2], 1).frac_())
    zoom = doubted.sin().pow_(3).mul_(ZOOM).exp_()  # Mostly near 1.
    return centre.clamp_(forecast.minimum(inset), forecast.maximum(frame - inset)), zoom
