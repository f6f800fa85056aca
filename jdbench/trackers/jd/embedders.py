"""Embeddings of detections, beside their colours: by a model on Hugging Face, or by a user's code."""

import inspect
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import cache, cached_property
from typing import Any

import numpy as np
import torch

from jdbench.boxes import Floats, as_floats
from jdbench.data.frames import Frame, Image
from jdbench.errors import InputError
from jdbench.trackers import catalog
from jdbench.trackers.detectors.user import names_code
from jdbench.trackers.hub import HubModel
from jdbench.trackers.interfaces import keywords
from jdbench.trackers.jd.appearance import unit
from jdbench.trackers.jd.tracklets import Vectors
from jdbench.utils.cache import cache_root
from jdbench.utils.hashing import bytes_hash, digest, own_libraries
from jdbench.utils.text import as_path

Embedder = Callable[[Frame, Floats], Vectors]  # Gives a unit vector for each box.

CROP = 112, 56  # Height and width, for a model that takes any.
LOCK_SECONDS = 60


def is_users_code(source: Any) -> bool:
    return callable(source) or names_code(str(source))


def load_embedder(source: Any, device: str) -> Embedder:
    if not is_users_code(source):
        return hub_embedder(str(source), device)
    if isinstance(source, str):
        place, _, attribute = source.rpartition(":")
        if place.endswith(".py") and not as_path(place).is_file():
            raise InputError("no such file", place)
        file = as_path(place).resolve() if place.endswith(".py") else None
        [source], _ = catalog.load(f"{file}:{attribute}", file.read_bytes()) if file else catalog.load(source)
    embed: Any = (
        source(**{"device": device} if "device" in keywords(source) else {}) if inspect.isclass(source) else source
    )

    def checked(frame: Frame, boxes: Floats) -> Vectors:
        embeddings = as_floats(embed(frame, boxes.copy()))
        if embeddings.ndim != 2 or len(embeddings) != len(boxes) or not np.isfinite(embeddings).all():
            raise InputError(
                f"an embedding is a row of finite numbers for each of {len(boxes)} boxes, not {embeddings.shape}"
            )
        return unit(embeddings.astype(np.float32))

    return checked


@cache
def hub_embedder(name: str, device: str) -> "HubEmbedder":
    if "/" not in name and not as_path(name).is_dir():
        raise InputError(f"embedding is {name!r}; set it to OWNER/MODEL, a model's folder, or FILE.py:NAME")
    return HubEmbedder(name, device)


class HubEmbedder(HubModel):
    """The model's pooled output. Each frame's is cached under the content of its crops."""

    role, kind = "embedding", "an image model"

    def __call__(self, frame: Frame, boxes: Floats) -> Vectors:
        crops = np.stack([_crop(frame.bgr, box, self._size) for box in boxes])
        key = bytes_hash([crops.tobytes()])
        path = cache_root() / "embeddings" / f"{digest(self.identity, own_libraries(), self._device[:3])}.sqlite"
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, LOCK_SECONDS, isolation_level=None)) as stored:
            stored.execute("CREATE TABLE IF NOT EXISTS embeddings (crops PRIMARY KEY, halves)")
            if not (found := stored.execute("SELECT halves FROM embeddings WHERE crops = ?", [key]).fetchone()):
                found = [self._embed(crops).astype(np.float16).tobytes()]
                stored.execute("INSERT OR IGNORE INTO embeddings VALUES (?, ?)", [key, *found])
        return np.frombuffer(found[0], np.float16).reshape(len(boxes), -1).astype(np.float32)

    @torch.inference_mode()
    def _embed(self, crops: Image) -> Vectors:
        processor, model, _ = self._loaded
        statistics = getattr(processor, "data_config", None) or {
            "mean": processor.image_mean,
            "std": processor.image_std,
        }
        pixels = ((crops[..., ::-1] / 255 - statistics["mean"]) / statistics["std"]).transpose(0, 3, 1, 2)
        any_size = {"interpolate_pos_encoding": True} if "interpolate_pos_encoding" in keywords(model.forward) else {}
        outputs = model(torch.from_numpy(pixels).to(model.device, model.dtype), **any_size)
        is_trained = not any("pooler" in name for name in self._loaded[2])
        pooled = outputs.pooler_output if is_trained else outputs.last_hidden_state[:, 0]
        return unit(pooled.flatten(1).float().cpu().numpy())

    @cached_property
    def _loaded(self) -> tuple[Any, Any, list[str]]:
        return self._load("AutoModel")

    @cached_property
    def _size(self) -> tuple[int, int]:
        stated = getattr(self._loaded[1].config, "pretrained_cfg", {})  # By timm.
        return tuple(stated["input_size"][1:]) if stated.get("fixed_input_size") else CROP


def _crop(image: Image, box: Floats, size: tuple[int, int]) -> Image:
    """The box's part in the image, and at least a pixel."""
    import cv2

    limits = np.array(image.shape[1::-1])
    near = box[:2].round().clip(0, limits - 1).astype(int)
    far = (box[:2] + box[2:]).round().clip(near + 1, limits).astype(int)
    return np.asarray(cv2.resize(image[near[1] : far[1], near[0] : far[0]], size[::-1], interpolation=cv2.INTER_AREA))
