"""Rebuild aup-plus's backbone from MobileNetV3-Small's ImageNet weights, with batch normalisation folded in.

python tools/aup_backbone.py
"""

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from torch.nn.utils import fuse_conv_bn_weights

from jdbench.trackers.aup.mobilenet import BLOCKS, WEIGHTS

SOURCE = "timm/mobilenetv3_small_100.lamb_in1k"
FIRST_BLOCK = {"depthwise": ("conv_dw", "bn1"), "project": ("conv_pw", "bn2")}
OTHER_BLOCKS = {"expand": ("conv_pw", "bn1"), "depthwise": ("conv_dw", "bn2"), "project": ("conv_pwl", "bn3")}


def fused(source, convolution, norm):
    mean, variance, *affine = (source[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias"))
    return fuse_conv_bn_weights(source[f"{convolution}.weight"], None, mean, variance, 1e-5, *affine)


if __name__ == "__main__":
    source = load_file(hf_hub_download(SOURCE, "model.safetensors"))
    layers = {"stem": fused(source, "conv_stem", "bn1")}
    for name in BLOCKS:
        block = f"blocks.{name}"
        for part, (convolution, norm) in (FIRST_BLOCK if name == "0.0" else OTHER_BLOCKS).items():
            layers[f"{name}.{part}"] = fused(source, f"{block}.{convolution}", f"{block}.{norm}")
        for part, theirs in {"squeeze": f"{block}.se.conv_reduce", "excite": f"{block}.se.conv_expand"}.items():
            if f"{theirs}.weight" in source:
                layers[f"{name}.{part}"] = source[f"{theirs}.weight"], source[f"{theirs}.bias"]
    pairs = {f"{name}.{kind}": pair[n] for name, pair in layers.items() for n, kind in enumerate(("weight", "bias"))}
    save_file(pairs, WEIGHTS, {"source": SOURCE})
