"""All that linking needs of a video, so that it can be done again, and backwards, without the pixels."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from jdbench.boxes import Floats
from jdbench.data.frames import Frame
from jdbench.trackers.jd.appearance import colours
from jdbench.trackers.jd.calibration import Confidence
from jdbench.trackers.jd.camera import STILL, Camera
from jdbench.trackers.jd.embedders import Embedder
from jdbench.trackers.jd.linker import Linker
from jdbench.trackers.jd.parameters import Parameters
from jdbench.trackers.jd.tracklets import Vectors
from jdbench.trackers.tensors import download, own_threads, upload
from jdbench.tracks import NO_ID, Ints, Tracks


@dataclass
class Recording:
    size: tuple[int, int]
    camera: Floats  # (frames, 3, 3): from the first frame's background to each one's.
    detections: Tracks  # In frame order, with confidences for scores.
    embeddings: list[Vectors]  # Of the detections, by each kind of appearance.

    def __len__(self) -> int:
        return len(self.camera)

    def play(self, linker: Linker, step: int = 1) -> Iterator[Ints]:
        """Link each frame in turn, backwards with a step of -1. Gives the rows of the detections that were read."""
        for rows, warp in zip(self.slices()[::step], _warps(self.camera[::step]), strict=True):
            read, detections = linker.read(self.detections[rows], self.size)
            linker.predict(warp)
            linker.link(detections, [some[rows.start + read] for some in self.embeddings])
            yield rows.start + read
            linker.forget()

    def slices(self) -> list[slice]:
        """Each frame's detections."""
        edges = np.searchsorted(self.detections.frame, np.arange(1, len(self) + 2)).tolist()
        return list(map(slice, edges, edges[1:]))

    def drift(self) -> Floats:
        """(frames, 2): how far the camera has moved the middle of the image, all told."""
        return np.cumsum((_warps(self.camera) - STILL) @ [self.size[0] / 2, self.size[1] / 2, 1], axis=0)


def record(
    frames: Iterable[Frame], detections: Tracks, parameters: Parameters, embedder: Embedder | None = None
) -> Recording:
    detections = detections[detections.box[:, 2:].min(axis=1) > 0]
    detections = detections.replace(id=NO_ID, score=Confidence()(detections.score))
    detections = detections[detections.score >= parameters.weakest]
    detections = detections[np.argsort(detections.frame, kind="stable")]
    camera, path, size = Camera(), [np.eye(3)], (0, 0)
    embeddings: list[list[Vectors]] = [[], []]
    for frame in frames:
        size = frame.size
        warp = camera.motion(frame.bgr) if parameters.camera and frame.has_pixels else STILL
        path.append(np.vstack([warp, [0, 0, 1]]) @ path[-1])
        boxes = detections.box[slice(*np.searchsorted(detections.frame, [frame.number, frame.number + 1]))]
        if frame.has_pixels and len(boxes):
            with own_threads():
                embeddings[0] += download(colours(frame.on(parameters.device), upload(boxes, parameters.device)))
            embeddings[1] += [embedder(frame, boxes)] if embedder else []
    kinds = [np.concatenate(parts) for parts in embeddings if parts]
    return Recording(size, np.array(path)[1:], detections[detections.frame < len(path)], kinds)


def _warps(camera: Floats) -> Floats:
    """(frames, 2, 3): from each frame's background to the next."""
    return np.ascontiguousarray((camera @ np.linalg.inv(np.concatenate([camera[:1], camera[:-1]])))[:, :2])
