"""MobileNetV3-Small (Howard and others, 2019) down to a stride of 16, as ImageNet left it."""

from functools import cache
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import conv2d, hardsigmoid, hardswish, linear, relu

from jdbench.trackers.colours import for_bgr_bytes

WEIGHTS = Path(__file__).parent / "weights" / "mobilenet.safetensors"
STRIDE = 16
# Each inverted residual block's stride and activation.
BLOCKS = {
    "0.0": (2, relu),
    "1.0": (2, relu),
    "1.1": (1, relu),
    "2.0": (2, hardswish),
    "2.1": (1, hardswish),
    "2.2": (1, hardswish),
}
OUTPUTS, CHANNELS = ("1.1", "2.2"), [24, 40]  # At strides of 8 and 16.


class MobileNet:
    """Maps are (N, H, W, C), so that a 1 by 1 convolution is one matrix product."""

    def __init__(self, device: str) -> None:
        weights = load_file(WEIGHTS)
        weights["stem.weight"], mean = for_bgr_bytes(weights["stem.weight"])
        self._mean = mean.to(device)[:, None, None]
        self._layers = {
            name.removesuffix(".weight"): (
                _laid_out(weight).to(device),
                weights[name.replace("weight", "bias")].to(device),
            )
            for name, weight in weights.items()
            if name.endswith(".weight")
        }

    def __call__(self, crops: Tensor) -> list[Tensor]:
        """The maps of `OUTPUTS` from crops (N, 3, S, S)."""
        maps = hardswish(self._convolve((crops - self._mean).permute(0, 2, 3, 1), "stem", 2), True)
        outputs = []
        for name in BLOCKS:
            maps = self._block(maps, name)
            if name in OUTPUTS:
                outputs.append(maps)
        return outputs

    def _block(self, maps: Tensor, name: str) -> Tensor:
        (stride, activate), layers = BLOCKS[name], self._layers
        wide = activate(linear(maps, *layers[f"{name}.expand"]), True) if f"{name}.expand" in layers else maps
        wide = activate(self._convolve(wide, f"{name}.depthwise", stride), True)
        if f"{name}.squeeze" in layers:
            squeezed = linear(wide.mean((1, 2), keepdim=True), *layers[f"{name}.squeeze"]).relu_()
            wide *= hardsigmoid(linear(squeezed, *layers[f"{name}.excite"]))
        narrow = linear(wide, *layers[f"{name}.project"])
        return narrow.add_(maps) if narrow.shape == maps.shape else narrow

    def _convolve(self, maps: Tensor, name: str, stride: int) -> Tensor:
        weight, bias = self._layers[name]
        groups = maps.shape[3] // weight.shape[1]
        planes = conv2d(maps.permute(0, 3, 1, 2), weight, bias, stride, weight.shape[2] // 2, groups=groups)
        return planes.permute(0, 2, 3, 1)


@cache
def mobilenet(device: str) -> MobileNet:
    return MobileNet(device)


def _laid_out(weight: Tensor) -> Tensor:
    return weight.flatten(1) if weight.shape[2] == 1 else weight.contiguous(memory_format=torch.channels_last)
