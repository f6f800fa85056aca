"""A detector for one target, made from its start box: a linear correlation filter on the shared convolutions."""

import torch
from torch import Tensor

from jdbench.trackers.correlation import gaussian, ridge_fit, ridge_respond
from jdbench.trackers.crops import smooth_crop
from jdbench.trackers.jd.stem import CHANNELS, Stem
from jdbench.trackers.tensors import blend, outer

CELLS = 24  # Along each side of a window's features.
CELL = 4  # Pixels of its crop.
REACH = 2.7  # A window's size, in target sizes.
SQUARENESS = 0.25  # A window's aspect ratio is the target's, taken halfway to 1.
LABEL_WIDTH = 0.62  # In cells.
RIDGE = 0.02  # As a share of the features' mean energy.
LEARNING_RATE = 0.015
SCALE_STEP = 0.035  # The log of the ratio between the three scales searched.
SCALE_PENALTY, SCALE_RATE = 0.99, 0.6  # Another scale's peak is discounted, and only part of the step is taken.


class Templates:
    """One filter per target, all on the device."""

    def __init__(self, device: str) -> None:
        self._stem = Stem(stride=1).to(device)
        self._cells = torch.arange(CELLS, device=device) - CELLS // 2
        hann = torch.cos(torch.pi * self._cells / CELLS) ** 2
        self._hann = hann[:, None] * hann
        self._scales = torch.arange(-1, 2, device=device)
        spectrum = CELLS, CELLS // 2 + 1
        self._numerators = torch.zeros(0, CHANNELS, *spectrum, dtype=torch.cfloat, device=device)
        self._denominators = torch.zeros(0, 1, *spectrum, device=device)
        self._latest = self._numerators, self._denominators  # Fitted to the latest search alone.

    def add(self, image: Tensor, boxes: Tensor) -> None:
        numerators, denominators = self._fit(self._spectra(image, _windows(boxes)), torch.zeros_like(boxes[:, :2]))
        self._numerators = torch.cat([self._numerators, numerators])
        self._denominators = torch.cat([self._denominators, denominators])

    def keep(self, rows: Tensor) -> None:
        self._numerators, self._denominators = self._numerators[rows], self._denominators[rows]

    def search(self, image: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
        """The best box near each of these, at three scales, and the peak of its response."""
        count, scales = len(boxes), torch.exp(SCALE_STEP * self._scales)
        windows = _scaled(_windows(boxes)[:, None], scales[:, None])
        spectra = self._spectra(image, windows.flatten(0, 1)).unflatten(0, (count, 3))
        ridge = RIDGE * self._denominators.mean(dim=(2, 3), keepdim=True) + 1e-6
        numerators, denominators = self._numerators[:, None], (self._denominators + ridge)[:, None]
        responses = ridge_respond(spectra, numerators, denominators, 2)[:, :, 0]
        fine = CELL * CELLS  # Padding the spectrum interpolates between cells.
        half = CELLS // 2
        responses[..., half, :] /= 2  # The highest frequency is both positive and negative, so each side has half.
        responses[..., half] /= 2
        padded = responses.new_zeros(count, 3, fine, fine // 2 + 1)
        padded[..., : half + 1, : half + 1] = responses[..., : half + 1, :]
        padded[..., -half:, : half + 1] = responses[..., half:, :]
        peaks, places = (CELL**2 * torch.fft.irfft2(padded)).flatten(2).max(dim=2)
        peak, best = (peaks * SCALE_PENALTY ** self._scales.abs()).max(dim=1)
        chosen = torch.arange(count, device=boxes.device), best
        cells = torch.stack([places[chosen] % fine, places[chosen] // fine], dim=1) / CELL - CELLS // 2
        self._latest = self._fit(spectra[chosen], cells)
        found = _scaled(boxes, scales[best, None] ** SCALE_RATE)
        return torch.cat([found[:, :2] + cells / CELLS * windows[chosen][:, 2:], found[:, 2:]], dim=1), peak

    def learn(self, visible: Tensor) -> None:
        """Take in the latest search, for the targets whose entry is 1."""
        rate = LEARNING_RATE * visible[:, None, None, None]
        self._numerators = blend(self._numerators, self._latest[0], rate)
        self._denominators = blend(self._denominators, self._latest[1], rate)

    def _spectra(self, image: Tensor, windows: Tensor) -> Tensor:
        maps = self._stem(smooth_crop(image, windows, (CELL * CELLS, CELL * CELLS)))
        maps = (maps - maps.mean(dim=(2, 3), keepdim=True)) * self._hann
        return torch.fft.rfft2(maps / (maps.square().mean(dim=(1, 2, 3), keepdim=True) + 1e-6).sqrt())

    def _fit(self, spectra: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
        """To a peak that is this many cells from the middle."""
        label = outer(gaussian((self._cells - cells[..., None]) / LABEL_WIDTH))
        numerators, energies = ridge_fit(spectra, torch.fft.rfft2(label[:, None]))
        return numerators, energies.real.contiguous().sum(1, keepdim=True)


def _windows(boxes: Tensor) -> Tensor:
    sides = boxes[:, 2:]
    return _scaled(boxes, REACH * (sides.flip(1) / sides) ** SQUARENESS)


def _scaled(boxes: Tensor, scales: Tensor) -> Tensor:
    sides = boxes[..., 2:] * scales
    return torch.cat([boxes[..., :2] + (boxes[..., 2:] - sides) / 2, sides], dim=-1)
