"""The paper's 180-d HoG of every window near the target, from one integral histogram.

A window is 4 by 4 cells, whose size is the target's own. Its five blocks of 2 by 2 histograms are its four
quarters, made of those cells, and itself, made of the quarters. All sums are of whole numbers, so they are exact,
and every window's descriptor is bytes, so that all of them stay in the processor's cache.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from jdbench.trackers.aup.hog import gradient
from jdbench.trackers.aup.rows import State
from jdbench.trackers.crops import Images

BINS = 9
HISTOGRAMS = 20
# A pixel votes with the root of its gradient, up to this many times the mean of its search region.
STRONGEST = 2.5
# The most that a cell's votes add up to. Four such cells fit in 16 bits.
CELL_TOTAL = (1 << 14) - 1


@dataclass(frozen=True)
class Canvas:
    """The pixels read around each target: room for `side` by `side` windows of the batch's largest cell."""

    side: int
    largest_cell: tuple[int, int] = (1, 1)

    @property
    def width(self) -> int:
        return 4 * self.largest_cell[0] + self.side + -self.side % 4

    @property
    def height(self) -> int:
        return 4 * self.largest_cell[1] + self.side

    def plan(self, stride: Tensor, cell: Tensor) -> State:
        """Everything that depends only on the targets' sizes: their pixels per step, and steps per cell."""
        steps = torch.arange(max(self.width, self.height) + 2, device=cell.device)
        region = 4 * cell + self.side
        inside = steps < region[:, :, None]
        plane = self.height * self.width
        right, down = cell[:, 0], cell[:, 1] * self.width
        square = torch.stack([right * 0, right, down, right + down], 1)
        histograms = torch.cat([2 * square[:, :, None] + square[:, None], 2 * square[:, None] + BINS * plane], 1)
        rows = torch.arange(BINS, device=cell.device)[:, None] * plane + steps[: self.side] * self.width
        return {
            "samples": (steps - (2 * cell + self.side // 2 + 1.5)[:, :, None]) * stride[:, :, None],
            "region": (inside[:, 1, : self.height, None] & inside[:, 0, None, : self.width]).float(),
            "gain": region.prod(1)[:, None, None] / STRONGEST,
            "top_vote": (CELL_TOTAL // cell.prod(1)).float()[:, None, None],
            "shifts": torch.stack([down // 4, right, down], 1),
            "descriptor_rows": (histograms[..., None, None] + rows).flatten(1).int(),
        }

    def describe(self, images: Images, centres: Tensor, plan: State) -> Tensor:
        """(N, 20, 9, windows), in bytes. The middle window is at the target's centre."""
        samples = plan["samples"] + centres[:, :, None]
        blue, green, red = images.pick(samples, self.width + 2, self.height + 2)
        means = self._means(_votes(blue.float().add_(green).add_(red), plan), plan["shifts"])
        firsts = torch.arange(0, means.numel(), means.stride(0), dtype=torch.int32, device=centres.device)
        rows = (plan["descriptor_rows"] + firsts[:, None]).flatten()
        return means.flatten().unfold(0, self.side, 1).index_select(0, rows).view(len(means), HISTOGRAMS, BINS, -1)

    def _means(self, votes: Tensor, shifts: Tensor) -> Tensor:
        """The mean vote per bin, of the cell and of the quarter just below and right of each pixel."""
        most_right, most_down = self.largest_cell[0], self.largest_cell[1] * self.width
        down_in_fours, right, down = shifts.unbind(1)
        # Integrals wrap around, which their differences undo. Downwards, four 16-bit columns are summed as one.
        strips = _pair(votes.view(torch.int64).cumsum_(2).flatten(1), down_in_fours, most_down // 4, -1)
        cells = _pair(strips.view(torch.int16).cumsum_(1), right, most_right, -1)
        quarters = _pair(_pair(cells, right, most_right, 1), down, most_down, 1)
        means = votes.new_empty(len(votes), 2, votes.stride(0), dtype=torch.uint8)
        means[:, 0, : cells.shape[1]] = cells.bitwise_right_shift_(6)
        means[:, 1, : quarters.shape[1]] = quarters.bitwise_right_shift_(8)
        return means


def _votes(grey: Tensor, plan: State) -> Tensor:
    """(N, 9, H, W): each pixel's vote, in the bin of its gradient's direction."""
    dx, dy = gradient(grey)
    direction = torch.atan2(dy, dx).mul_(BINS / math.tau).add_(BINS / 2).clamp_(max=BINS - 1).long()
    strength = dx.mul_(dx).addcmul_(dy, dy).sqrt_().sqrt_().mul_(8).floor_().mul_(plan["region"])
    gain = plan["gain"] / strength.sum((1, 2), keepdim=True).clamp_(min=1)
    vote = strength.mul_(gain).clamp_(max=1).mul_(plan["top_vote"]).short()
    return vote.new_zeros(len(grey), BINS, *vote.shape[1:]).scatter_(1, direction[:, None], vote[:, None])


def _pair(maps: Tensor, by: Tensor, most: int, sign: int) -> Tensor:
    """Flat maps read `by` further on, plus or minus themselves. Rows run together only where no window reads."""
    length = maps.shape[1]
    starts = torch.arange(0, maps.numel(), length, device=maps.device).add_(by)
    return maps.flatten().unfold(0, length - most, 1).index_select(0, starts).add_(maps[:, :-most], alpha=sign)


def mass(descriptors: Tensor) -> Tensor:
    """The sum of each window's entries. One histogram sums to under 256."""
    return descriptors.sum(2, dtype=torch.uint8).sum(1, dtype=torch.int16)


def intersect(descriptors: Tensor, masses: Tensor, model: Tensor) -> Tensor:
    """Each window's histogram intersection with its target's model (equation 4), over the mean of their masses."""
    both = (masses + model.sum((1, 2), dtype=torch.int16)).clamp_(min=1)
    return mass(torch.minimum(descriptors, model)).div(both).mul_(2)
