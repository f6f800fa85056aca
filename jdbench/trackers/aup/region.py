"""The search region of `aup-plus`: 32 by 32 cells whatever its size in pixels, and a window at each cell."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.fft import fftfreq, irfft2, rfft2

from jdbench.trackers.aup.foreground import coverage
from jdbench.trackers.aup.hog import Hog, resample, tent
from jdbench.trackers.colours import rgb_bins
from jdbench.trackers.correlation import floored_gaussian
from jdbench.trackers.crops import Patch
from jdbench.trackers.tensors import outer, ticks

SIDE = 32
FINE = 8  # Places tried per cell, around the best window.
LABEL_WIDTH = 1 / 14  # Of the target's mean side.
COSINE_POWER = 1.5  # Of the window that fades the features out.
# Below these variances, brightness, the two hues and foreground count as flat.
FLAT = (900.0, 25.0, 25.0, 400.0)


class Crop(NamedTuple):
    colour: Tensor
    bins: Tensor
    hog: Tensor


class Region:
    """Lengths are in cells. Colour is read at two pixels a cell, so `size` cells reach `size` pixels each way."""

    def __init__(self, device: str) -> None:
        self._hog = Hog(SIDE, 2, device)
        self._cells, self._pixels = ticks(SIDE, device), ticks(2 * SIDE, device)
        self.moves = self._cells - 0.5  # From the middle window to each one.
        self._pool = tent(self._cells, self._pixels / 2, 1)
        cosine = (self._cells * (math.pi / (SIDE + 1))).cos() ** COSINE_POWER
        self._window = cosine[:, None] * cosine / SIDE
        self._frequencies = fftfreq(SIDE, device=device) * math.tau
        self._has_sign = torch.arange(SIDE, device=device) != SIDE // 2  # The highest frequency's shift must be real.
        self._flat = torch.tensor(FLAT).to(device)[:, None, None]
        self._to_pixels = (self._pixels - 2 * self.moves[:, None]).abs()
        # Lanczos weights, from each window to the fine places around each other one.
        self._places = self.moves[:, None] + ticks(2 * FINE + 1, device) / FINE
        weights = lanczos(self._places[..., None] - self.moves, 4)
        self._lanczos = weights / weights.sum(2, keepdim=True)

    def crop(self, patch: Patch, centre: Tensor, extent: Tensor) -> Crop:
        grey = patch.sample(patch.grey, centre, extent[:, None], self._hog.steps)
        colour = patch.sample(patch.colour, centre, extent[:, None], self._pixels / (2 * SIDE))
        return Crop(colour, rgb_bins(colour), self._hog.describe(grey[:, 0]))

    def describe(self, crop: Crop, foreground: Tensor) -> Tensor:
        """The spectra of 31 maps: 27 of HOG, then brightness, two hues and foreground."""
        blue, green, red = crop.colour.unbind(1)
        tones = torch.stack([blue + green + red, red - green, blue - (green + red) / 2, foreground * 255], 1)
        tones = resample(tones, self._pool)
        tones -= _mean(tones)
        tones /= _mean(tones * tones).add_(self._flat).sqrt_()
        energy = _mean(crop.hog * crop.hog).mean(1, keepdim=True)
        return rfft2(torch.cat([crop.hog / energy.add_(1e-6).sqrt_(), tones], 1).mul_(self._window))

    def response(self, spectrum: Tensor) -> Tensor:
        """A filter's response, as a map over the windows."""
        return irfft2(spectrum[:, 0]).roll((SIDE // 2, SIDE // 2), (1, 2))

    def mean_foreground(self, foreground: Tensor, size: Tensor) -> Tensor:
        """Of each window's pixels."""
        half = size[..., None, None]
        across, down = coverage(self._to_pixels, half).div_(half + half).unbind(1)
        return down @ foreground @ across.mT

    def refine(self, score: Tensor, posterior: Tensor, maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        """The move to the best score within a cell of the posterior's peak, and each map's value there."""
        window = column_and_row(posterior)
        across, down = self._lanczos[window].unbind(1)
        fine = column_and_row(down @ score @ across.mT)
        weights = outer(self._lanczos[window, fine])
        return self._places[window, fine], torch.stack([(one * weights).sum((1, 2)) for one in maps], 1)

    def recentre(self, features: Tensor, move: Tensor) -> Tensor:
        """The spectra as they would be after that move."""
        phases = move[:, :, None] * self._frequencies
        return (
            features
            * outer(torch.complex(phases.cos(), phases.sin().mul_(self._has_sign)))[:, None, :, : SIDE // 2 + 1]
        )

    def distances(self, move: Tensor) -> Tensor:
        """Along x and y, how many colour pixels each is from the target's centre."""
        return (self._pixels - (move + move)[:, :, None]).abs_()

    def label(self, size: Tensor) -> Tensor:
        """The spectrum of the response wanted: a narrow peak at no move."""
        width = size.prod(1).sqrt()[:, None, None] * LABEL_WIDTH
        peak = outer(floored_gaussian(self.moves / width).expand(-1, 2, -1))
        return rfft2(peak.roll((SIDE // 2, SIDE // 2), (1, 2))[:, None])

    def support(self, size: Tensor) -> Tensor:
        """How much of each cell the target covers."""
        return outer(coverage(self._cells.abs(), size[:, :, None] / 2))[:, None]


def _mean(maps: Tensor) -> Tensor:
    return maps.mean((2, 3), keepdim=True)


def column_and_row(maps: Tensor) -> Tensor:
    """(N, 2): of each map's peak."""
    place, side = maps.flatten(1).argmax(1), maps.shape[2]
    return torch.stack([place % side, place // side], 1)


def lanczos(apart: Tensor, lobes: int) -> Tensor:
    """The weight of a sample this far away."""
    apart = apart.clamp(-lobes, lobes)
    return apart.sinc().mul_(apart.div_(lobes).sinc_())
