"""An object detection model of `transformers`, by its name on Hugging Face or its folder."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any

from jdbench.boxes import as_floats, from_corners
from jdbench.data.frames import Frame
from jdbench.errors import InputError, shorten
from jdbench.trackers.hub import HubModel
from jdbench.tracks import Tracks

LEAST_SCORE = 0.1  # ByteTrack and its successors continue tracks on weak boxes.
CPU_BATCH, GPU_BATCH = 1, 8  # Frames. On a CPU, a larger batch is slower.


class HubDetector(HubModel):
    """Every class is kept."""

    role, kind = "detector", "an object detection model"

    def detect(self, frames: Iterable[Frame]) -> Iterator[Tracks]:
        """Each frame's boxes. A video's frames have one size, so a batch needs no padding."""
        import torch

        stream, size = iter(frames), CPU_BATCH if self._device == "cpu" else GPU_BATCH
        waiting: list[Frame] = []
        while waiting := waiting or list(islice(stream, size)):
            try:
                yield from self._detect_batch(waiting[:size])
                del waiting[:size]
            except torch.OutOfMemoryError as error:
                if not (size := size // 2):
                    raise MemoryError(f"{self._name} does not fit on {self._device}; use --device cpu") from error

    def _detect_batch(self, frames: list[Frame]) -> list[Tracks]:
        import torch

        processor, model = self._loaded
        images = [frame.rgb for frame in frames]
        inputs = processor(images=images, input_data_format="channels_last", return_tensors="pt")
        with torch.inference_mode():
            outputs = model(**inputs.to(device=model.device, dtype=model.dtype))
        for name in ("logits", "pred_boxes"):  # In half precision, scores would tie and pixels would be rounded.
            outputs[name] = outputs[name].float()
        found = processor.post_process_object_detection(outputs, LEAST_SCORE, [image.shape[:2] for image in images])
        return [
            Tracks(
                from_corners(as_floats(one["boxes"])),
                frame=frame.number,
                score=as_floats(one["scores"]),
                category=one["labels"].tolist(),
                class_names=model.config.id2label,
            )
            for frame, one in zip(frames, found, strict=True)
        ]

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        processor, model, untrained = self._load("AutoModelForObjectDetection")
        if untrained:
            raise InputError(f"has no weights for {shorten(untrained, 2)}; name a trained detector", self._name)
        return processor, model
