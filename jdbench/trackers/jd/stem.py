"""The convolutions that the policies share."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from jdbench.trackers.colours import for_bgr_bytes
from jdbench.trackers.crops import crop

PACKAGED = Path(__file__).parent / "weights"
STEM = PACKAGED / "stem.safetensors"
CHANNELS = 64
CELLS = 8  # Along each side of a crop's features, at most.
MARGIN = 0.125  # Around the box, on each side of a crop.


class Stem(nn.Module):
    """ResNet-18's first three convolutions as ImageNet left them, the second with a stride."""

    mean: Tensor

    def __init__(self, stride: int = 2) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, CHANNELS, 7, 2, 3)
        self.conv2 = nn.Conv2d(CHANNELS, CHANNELS, 3, stride, 1)
        self.conv3 = nn.Conv2d(CHANNELS, CHANNELS, 3, 1, 1)
        self.load_state_dict(load_file(STEM))
        self.conv1.weight.data, mean = for_bgr_bytes(self.conv1.weight.data)
        self.register_buffer("mean", mean)
        self.requires_grad_(False).to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, crops: Tensor) -> Tensor:
        first = self.conv1((crops - self.mean).permute(0, 3, 1, 2))
        first = functional.max_pool2d(first, 3, 2, 1).relu_()
        stride = self.conv2.stride[0]
        return self.conv3(self.conv2(first).relu_()).add_(first[..., ::stride, ::stride]).relu_()

    def features(self, image: Tensor, boxes: Tensor, size: tuple[int, int]) -> Tensor:
        """One row per box. Each channel's mean is taken out: where things are matters, not what colour."""
        sides = boxes[:, 2:]
        wider = torch.cat([boxes[:, :2] - MARGIN * sides, (1 + 2 * MARGIN) * sides], dim=1)
        maps = self(torch.stack(crop(image, wider, size), -1))
        if max(maps.shape[2:]) > CELLS:
            maps = functional.adaptive_avg_pool2d(maps, cells(size))
        return (maps - maps.mean(dim=(2, 3), keepdim=True)).flatten(1)


def cells(size: tuple[int, int]) -> tuple[int, int]:
    return min(CELLS, size[0] // 8), min(CELLS, size[1] // 8)
