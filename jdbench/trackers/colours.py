"""Colour histograms, two ways of giving a pixel its bin, and the colours that ImageNet models expect."""

import torch
from torch import Tensor

IMAGENET_MEAN, IMAGENET_DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]  # Of red, green and blue.
RGB_LEVELS = 16
RGB_BINS = RGB_LEVELS**3
LEVELS, HUES = 6, 5
OPPONENT_BINS = LEVELS * HUES * HUES
DARK, HUE_GAIN = 32, 12  # Hues are relative to brightness, but are not magnified where it is below `DARK`.


def for_bgr_bytes(weight: Tensor) -> tuple[Tensor, Tensor]:
    """An ImageNet model's first convolution for bytes in OpenCV's channel order, and the mean to take from them."""
    spread = 255 * torch.tensor(IMAGENET_DEVIATION)[:, None, None]
    return (weight / spread).flip(1), 255 * torch.tensor(IMAGENET_MEAN[::-1])


def rgb_bins(colour: Tensor) -> Tensor:
    """(N, H, W) from (N, 3, H, W)."""
    blue, green, red = (colour * (RGB_LEVELS / 256)).floor_().unbind(1)
    return blue.mul_(RGB_LEVELS).add_(green).mul_(RGB_LEVELS).add_(red).long()


def opponent_bins(blue: Tensor, green: Tensor, red: Tensor) -> Tensor:
    """By brightness, red against green, and blue against yellow. These change less with the light."""
    light = (blue + green + red) / 3
    level = ((light / 256).sqrt() * LEVELS).floor()
    hues = (torch.stack([red - green, blue - (red + green) / 2]) / (light + DARK) * HUE_GAIN + HUES / 2).floor()
    hues = hues.clamp(0, HUES - 1)
    return ((level * HUES + hues[0]) * HUES + hues[1]).long()


def histograms(bins: Tensor, weights: Tensor, size: int) -> Tensor:
    """(N, K, size): the total weight in each bin. The pixels' `bins` and `weights` broadcast to (N, K, P)."""
    bins, weights = torch.broadcast_tensors(bins, weights)
    return weights.new_zeros(*bins.shape[:2], size).scatter_add_(2, bins, weights)
