"""Appearance: colour histograms of a box's horizontal stripes as an embedding, and each track's mean embedding."""

import numpy as np
import torch
from torch import Tensor

from jdbench.boxes import Floats
from jdbench.trackers.colours import OPPONENT_BINS, histograms, opponent_bins
from jdbench.trackers.crops import crop
from jdbench.trackers.jd.tracklets import Vectors
from jdbench.tracks import Ints, Mask

STRIPES = 4
HEIGHT, WIDTH = 32, 12  # Of a crop.
CENTRE_WEIGHT = 4  # How fast a pixel's weight falls towards the box's sides.
SHRINKAGE = 1.5  # In tracks.


def colours(image: Tensor, boxes: Tensor) -> Tensor:
    """On the device: a unit vector for each box. Their dot product is the Bhattacharyya coefficient."""
    bins = opponent_bins(*(plane.float() for plane in crop(image, boxes, (HEIGHT, WIDTH))))
    across = torch.linspace(-1, 1, WIDTH, device=boxes.device)
    weights = torch.exp(-CENTRE_WEIGHT * across**2).repeat(HEIGHT // STRIPES)
    counts = histograms(bins.view(len(boxes), STRIPES, len(weights)), weights, OPPONENT_BINS)
    return (counts / (weights.sum() * STRIPES)).sqrt().flatten(1)


def unit(vectors: Vectors) -> Vectors:
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors) + np.float32(1e-12))[..., None]


class Gallery:
    """A mean embedding for each track, in the tracks' order."""

    def __init__(self, count: int, width: int) -> None:
        self.means = np.zeros((count, width), np.float32)

    def centred(self, *embeddings: Vectors) -> list[Vectors]:
        """Unit vectors from the mean of the scene's, so that a cosine similarity means the same in any scene.

        The mean is shrunk, so that a track alone still differs from it.
        """
        centre = self.means.sum(axis=0) / (len(self.means) + SHRINKAGE)
        return [unit(some - centre) for some in embeddings]

    def update(self, rows: Ints, embeddings: Vectors, rate: Floats) -> None:
        old = self.means[rows]
        self.means[rows] = unit(old + rate.astype(np.float32)[:, None] * (embeddings - old))

    def add(self, embeddings: Vectors) -> None:
        self.means = np.concatenate([self.means, embeddings])

    def keep(self, kept: Mask) -> None:
        self.means = self.means[kept]
