"""The file that holds the networks' weights, and says how and on what they were trained."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from jdbench.errors import InputError
from jdbench.trackers.jd.networks import Design, initial_weights
from jdbench.trackers.jd.stem import PACKAGED
from jdbench.trackers.jd.tracklets import Vectors
from jdbench.utils.hashing import bytes_hash
from jdbench.utils.text import as_path

FORMAT = "jd 2"
FIRST_FORMAT = "jd 1"
FIRST_EVIDENCE, FIRST_CUES = 40, 4
PACKAGED_NAMES = ("jd", "jd-plus")


@dataclass
class Checkpoint:
    design: Design
    weights: dict[str, Tensor]
    notes: dict[str, Any] = field(default_factory=lambda: {"trained_on": []})

    @staticmethod
    def load(path: Path) -> "Checkpoint":
        about, weights = read_about(path), load_file(path)
        design = about["design"]
        checkpoint = Checkpoint(
            Design(tuple(design["crop"]), design["evidence"], design.get("association", False)), weights, about["notes"]
        )
        return _upgraded(checkpoint) if about["format"] == FIRST_FORMAT else checkpoint

    def to_bytes(self) -> bytes:
        about = {"format": FORMAT, "design": asdict(self.design), "notes": self.notes}
        return save({name: one.detach() for name, one in self.weights.items()}, {"jdbench": json.dumps(about)})

    def arrays(self, *networks: str) -> dict[str, Vectors]:
        """A copy of these networks' weights on the host, laid out for `inputs @ weight.T`."""
        chosen = {name: one for name, one in self.weights.items() if name.startswith(networks)}
        return {name: np.array(one.detach().cpu().numpy(), order="F") for name, one in chosen.items()}


def weights_path(name: str | Path, paper: bool = False) -> Path:
    """A file, or the packaged weights of a tracker's name."""
    if name in PACKAGED_NAMES:
        return PACKAGED / f"{'paper' if paper else name}.safetensors"
    return as_path(str(name))


def read_about(path: Path) -> dict[str, Any]:
    """What a weights file says of itself, and a `hash` of its content."""
    remedy = "name a file that `jdbench train` wrote"
    if not path.is_file():
        raise InputError(f"{path}: no such file; {remedy}")
    try:
        with safe_open(path, "pt") as file:
            about = json.loads((file.metadata() or {}).get("jdbench", "{}"))
    except SafetensorError as error:
        raise InputError(f"{path}: not a safetensors file, or a damaged one; {remedy}") from error
    if about.get("format") not in (FORMAT, FIRST_FORMAT):
        raise InputError(f"{path}: holds no weights for this version of jd; {remedy}")
    return about | {"hash": bytes_hash([path.read_bytes()])}


def _upgraded(checkpoint: Checkpoint) -> Checkpoint:
    """Format 1 has less evidence and fewer cues. The others get weights of 0, so its networks answer as they did."""
    weights, today = checkpoint.weights, initial_weights(checkpoint.design, 0)
    for name, axis, place in (
        ("jump.weigh.0.weight", 1, FIRST_EVIDENCE),
        ("diffusion.weigh.0.weight", 1, FIRST_EVIDENCE),
        ("diffusion.weigh.4.weight", 0, 4 * FIRST_CUES),
        ("diffusion.weigh.4.bias", 0, 4 * FIRST_CUES),
    ):
        if name in weights:
            zeros = torch.zeros_like(today[name]).narrow(axis, 0, today[name].shape[axis] - weights[name].shape[axis])
            before, after = weights[name].tensor_split([place], axis)
            weights[name] = torch.cat([before, zeros, after], axis)
    return checkpoint
