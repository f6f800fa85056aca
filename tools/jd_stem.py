"""Rebuild jd's shared convolutions from ResNet-18's ImageNet weights, with batch normalisation folded in.

python tools/jd_stem.py
"""

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from torch.nn.utils import fuse_conv_bn_weights

from jdbench.trackers.jd.stem import STEM

SOURCE = "timm/resnet18.a1_in1k"
LAYERS = {"conv1": ("", 1), "conv2": ("layer1.0.", 1), "conv3": ("layer1.0.", 2)}

if __name__ == "__main__":
    resnet, stem = load_file(hf_hub_download(SOURCE, "model.safetensors")), {}
    for name, (block, number) in LAYERS.items():
        mean, variance, *affine = (
            resnet[f"{block}bn{number}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
        )
        fused = fuse_conv_bn_weights(resnet[f"{block}conv{number}.weight"], None, mean, variance, 1e-5, *affine)
        stem[f"{name}.weight"], stem[f"{name}.bias"] = fused
    save_file(stem, STEM, {"source": SOURCE})
