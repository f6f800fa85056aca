"""Crops, made on the device from a frame's bytes, at a cost that depends on neither its size nor the boxes'."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from jdbench.data.frames import Frame
from jdbench.errors import InputError

MOST_BYTES = 2**31 - 1  # Places are 32-bit.


class Images(NamedTuple):
    """A frame for each of N targets, which may be in different videos."""

    pixels: Tensor  # The distinct frames' bytes, end to end.
    layout: Tensor  # (N, 3): where the target's frame begins, its width and its height.

    @classmethod
    def of(cls, frames: Sequence[Frame], device: str) -> "Images":
        planes = {frame: frame.on(device).flatten() for frame in dict.fromkeys(frames)}
        firsts = dict(zip(planes, accumulate(map(len, planes.values()), initial=0), strict=False))
        if sum(map(len, planes.values())) > MOST_BYTES:
            raise InputError(f"a batch's frames have more than {MOST_BYTES:,} bytes; use fewer or smaller ones")
        layout = torch.tensor([(firsts[frame], *frame.size) for frame in frames], dtype=torch.int32)
        pixels = torch.cat(list(planes.values())) if len(planes) > 1 else planes[frames[0]]
        return cls(pixels, layout.to(device, non_blocking=True))

    @property
    def size(self) -> Tensor:
        return self.layout[:, 1:]

    def pick(self, places: Tensor, width: int, height: int) -> list[Tensor]:
        """Blue, green and red bytes (N, height, width) at the first columns and rows of `places` (N, 2, S)."""
        first, columns, _ = self.layout[:, :, None].unbind(1)
        across, down = places.clamp(min=0).int().minimum(self.size[:, :, None] - 1).mul_(3).unbind(1)
        return _pick(self.pixels, across[:, :width], first.addcmul(down[:, :height], columns))


def _pick(pixels: Tensor, across: Tensor, down: Tensor) -> list[Tensor]:
    """Each channel (N, H, W), from offsets in bytes along a row (N, W) and to a row (N, H)."""
    starts = down[:, :, None] + across[:, None]
    places = starts.flatten()
    return [pixels[channel:].index_select(0, places).view_as(starts) for channel in range(3)]


def crop(image: Tensor, boxes: Tensor, size: tuple[int, int]) -> list[Tensor]:
    """Each channel's nearest pixels to a grid of this height and width in each box (N, 4). The image's edge repeats."""
    height, width, _ = image.shape
    down, across = ((torch.arange(side, device=boxes.device) + 0.5) / side for side in size)
    x, y, w, h = boxes[:, :, None].unbind(1)
    columns, rows = (x + w * across).clamp(0, width - 1).int(), (y + h * down).clamp(0, height - 1).int()
    return _pick(image.flatten(), columns * 3, rows * (3 * width))


def smooth_crop(image: Tensor, boxes: Tensor, size: tuple[int, int]) -> Tensor:
    """(N, H, W, 3): the mean of four crops half a pixel apart, so that no box is blocky or grainy."""
    apart = (boxes[:, 2:] / max(size)).clamp(min=1) / 4
    corners = (torch.stack([x * apart[:, 0], y * apart[:, 1]], dim=1) for x in (-1, 1) for y in (-1, 1))
    shifted = torch.cat([torch.cat([boxes[:, :2] + corner, boxes[:, 2:]], dim=1) for corner in corners])
    planes = (plane.unflatten(0, (4, len(boxes))).sum(0, dtype=torch.float) for plane in crop(image, shifted, size))
    return torch.stack(list(planes), -1) / 4


@dataclass(frozen=True)
class Patch:
    """Each target's surroundings, thinned to a fixed number of pixels, for bilinear crops."""

    grey: Tensor  # (N, 1, S, S)
    colour: Tensor  # (N, 3, S, S)
    middle: Tensor  # (N, 2), in the image's pixels,
    reach: Tensor  # as is the distance from there to the patch's edge.

    @classmethod
    def cut(cls, images: Images, centre: Tensor, extent: Tensor, side: int) -> "Patch":
        stride = (extent / (side - 2)).ceil_()
        corner = ((centre / stride).floor_() - (side // 2 - 1)) * stride
        places = corner[:, :, None] + torch.arange(side, device=centre.device) * stride[:, :, None]
        colour = torch.stack(images.pick(places, side, side), 1).float()
        return cls(colour.sum(1, keepdim=True), colour, corner + stride * ((side - 1) / 2) + 0.5, stride * (side / 2))

    def sample(self, planes: Tensor, centre: Tensor, extents: Tensor, steps: Tensor) -> Tensor:
        """Square crops of `grey` or `colour`, one below another: one per extent, at `steps` times that extent."""
        places = (extents[..., None] * steps + (centre - self.middle)[:, None, :, None]) / self.reach[:, None, :, None]
        grid = torch.complex(places[:, :, 0, None], places[:, :, 1, :, None]).flatten(1, 2)
        return _bilinear(planes, torch.view_as_real(grid))

    def sample_at(self, planes: Tensor, places: Tensor) -> Tensor:
        """At any places (N, H, W, 2) of the image."""
        return _bilinear(planes, (places - self.middle[:, None, None]) / self.reach[:, None, None])


def _bilinear(planes: Tensor, grid: Tensor) -> Tensor:
    return grid_sample(planes, grid, padding_mode="border", align_corners=False)
