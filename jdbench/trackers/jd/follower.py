"""jd from a start box alone. A correlation filter stands in for the detector, and the same policies decide."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch

from jdbench.boxes import Floats, to_corners
from jdbench.data.frames import Frame
from jdbench.trackers.jd.appearance import SHRINKAGE, Gallery, colours, unit
from jdbench.trackers.jd.calibration import RANK_POWER, USUAL_NOISE
from jdbench.trackers.jd.evidence import observe
from jdbench.trackers.jd.geometry import to_box, to_pose
from jdbench.trackers.jd.lifecycle import assign_detections
from jdbench.trackers.jd.templates import Templates
from jdbench.trackers.jd.trackers import Trained
from jdbench.trackers.jd.tracklets import CONFIRMED, DETECTION, LAST_SEEN, MAIN, Records, Vectors
from jdbench.trackers.tensors import download, upload
from jdbench.tracks import Mask, Status

FOUND = 0.4  # A peak of this share of the mean one is a detection.
PEAK_FRAMES = 50  # That the mean lasts.
SURE = 6.0  # The log odds that stand for the association's.
SMALLEST = 4  # Pixels of height.


@dataclass
class JdFollower(Trained):
    """The jump-diffusion tracker under OPE, SRE and TRE. Targets know nothing of each other."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._templates, self._mean_peak = Templates(self.device), np.zeros(0)

    @torch.no_grad()
    def add(self, frame: Frame, boxes: Floats) -> None:
        process, boxes = self._process, np.column_stack([boxes[:, :2], np.maximum(boxes[:, 2:], 1)])
        image, uploaded = frame.on(self.device), upload(boxes, self.device)
        process.camera.motion(frame.bgr)
        self._templates.add(image, uploaded)
        [embeddings] = download(colours(image, uploaded))
        process.galleries = process.galleries or [Gallery(0, embeddings.shape[1])]
        count = len(process.tracks)
        process.start(_detections(boxes, np.ones(len(boxes))), np.arange(len(boxes)), [embeddings])
        process.tracks["hits"][count:], process.tracks["age"][count:] = CONFIRMED, CONFIRMED - 1
        self._mean_peak = np.append(self._mean_peak, np.zeros(len(boxes)))

    def keep(self, targets: Mask) -> None:
        self._process.keep(targets)
        self._mean_peak = self._mean_peak[targets]
        self._templates.keep(torch.from_numpy(np.flatnonzero(targets)).to(self.device, non_blocking=True))

    def step(self, frame: Frame) -> Floats:
        process, tracks, scene = self._process, self._process.tracks, self._process.scene
        searched, everyone = self._propose(frame), np.arange(len(tracks))
        found, peak, embeddings, crops = self._search(frame, to_box(searched))
        share = self._share_of_mean(peak)
        detections, detected = _detections(found.astype(np.float64), share.clip(0, 1) ** RANK_POWER), share > FOUND
        known, rows = process.galleries[0].means, np.flatnonzero(detected)
        before, after = (unit(known) * unit(embeddings - known / (1 + SHRINKAGE))).sum(axis=2)
        assign_detections(tracks, detections, rows, rows, False)
        process.correct(rows, rows, detections, np.diag(after), [embeddings[1]])

        tracks["crop"], tracks["crop_pose"], tracks["crop_similarity"] = everyone, searched, before
        tracks["odds"], tracks["rival_odds"], tracks["carried"] = np.where(detected, SURE, -SURE), -SURE, 0
        scene["camera_moving"], scene["has_pixels"] = 0, 1
        boxes, status = process.act(everyone, observe(tracks, everyone, crops, scene, process.patience, alone=True))
        self._templates.learn(upload(detected & (status != Status.OCCLUDED), self.device))
        boxes[detected] = found[detected]
        return np.where((detected | (status != Status.INVISIBLE))[:, None], boxes, np.nan)

    def _propose(self, frame: Frame) -> Floats:
        """Where to search: a step on from the last detection or, without one, where the filter has coasted to."""
        process, tracks, size = self._process, self._process.tracks, frame.size
        process.scene["width"], process.scene["height"] = size
        process.follow_camera(frame)
        poses = tracks["poses"]
        poses[..., :2] = poses[..., :2].clip(0, size)
        poses[..., 2] = poses[..., 2].clip(np.log(SMALLEST), np.log(2 * max(size)))
        tracks["box"] = to_corners(to_box(poses[:, MAIN]))
        last = poses[:, LAST_SEEN]
        onward = last[:, :2] + tracks["velocities"][:, MAIN, :2] / self.frame_rate * self.motion
        return np.column_stack([np.where(tracks["misses"][:, None] > 1, poses[:, MAIN, :2], onward), last[:, 2:]])

    @torch.no_grad()
    def _search(self, frame: Frame, boxes: Floats) -> list[Vectors]:
        """The boxes found and their peaks, the appearance before and after, and the policies' embeddings."""
        image, proposed = frame.on(self.device), upload(boxes, self.device)
        found, peak = self._templates.search(image, proposed)
        embeddings = colours(image, torch.cat([proposed, found])).unflatten(0, (2, len(boxes)))
        return download(found, peak, embeddings, self._process.policies.embed(image, proposed))

    def _share_of_mean(self, peak: Vectors) -> Floats:
        """The first peak, in an image much like the template's own, is taken for twice the mean."""
        mean = np.where(self._mean_peak > 0, self._mean_peak, np.maximum(peak, 1e-6) / 2)
        self._mean_peak = mean + (peak - mean) / PEAK_FRAMES
        return peak / mean


@dataclass
class JdPlusFollower(JdFollower):
    """jd-plus under OPE, SRE and TRE."""

    packaged: ClassVar[str] = "jd-plus"


def _detections(boxes: Floats, confidence: Floats) -> Records:
    detections = np.zeros(len(boxes), DETECTION)
    detections["box"], detections["pose"] = to_corners(boxes), to_pose(boxes)
    detections["noise"], detections["confidence"] = np.square(USUAL_NOISE) / 4, confidence
    detections["objectness"] = SURE
    return detections
