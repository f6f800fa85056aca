"""A training video with its detections and labels, which can be played from anywhere, either way, or in a mirror."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from jdbench.boxes import Floats, iou
from jdbench.data.frames import Frame, Frames, Image, NoFrames, Stated
from jdbench.trackers.jd.association import assign
from jdbench.trackers.jd.checkpoint import Checkpoint
from jdbench.trackers.jd.geometry import with_status
from jdbench.trackers.jd.hindsight import hindsight
from jdbench.trackers.jd.learned import association_of
from jdbench.trackers.jd.parameters import Parameters
from jdbench.trackers.jd.recording import Recording, record
from jdbench.tracks import NO_ID, Ints, Mask, Status, Tracks

MOST_PIXELS = 640 * 480
LABEL_IOU = 0.35  # The least, of a detection with the label that it stands for.
CORRECT_IOU = 0.5
FIRST_BIRTHS = 0.6  # The confidence that starts a track, until the association is trained.
DOUBTED = 0.8
IGNORED = -2  # The id of a detection of something that is not scored.


@dataclass
class Clip(Recording):
    """A detection's id is that of the label that it stands for."""

    rate: float
    images: Image | None  # (frames, H, W, 3)
    expected: Floats  # The box of each detection's label, or NaN.
    labels: Tracks  # In frame order: the boxes and statuses that earn rewards.

    @classmethod
    def read(cls, frames: Frames, detections: Tracks, scratch: Path) -> Self:
        """Without labels. The frames are reduced, and decoded once to a scratch file."""
        import cv2

        scale = min(1.0, (MOST_PIXELS / (frames.size[0] * frames.size[1])) ** 0.5)
        size, images = (round(frames.size[0] * scale), round(frames.size[1] * scale)), None

        def saved() -> Iterator[Frame]:
            with scratch.open("wb") as file:
                for frame in frames:
                    file.write(cv2.resize(frame.bgr, size, interpolation=cv2.INTER_NEAREST_EXACT).data)
                    yield frame

        video = record(_blank(frames) if isinstance(frames, NoFrames) else saved(), detections, Parameters())
        if not isinstance(frames, NoFrames):
            images = np.asarray(np.memmap(scratch, np.uint8, "r+", shape=(len(video), size[1], size[0], 3)))
        unknown = np.full_like(video.detections.box, np.nan)
        return cls(**vars(video), rate=frames.rate, images=images, expected=unknown, labels=Tracks())

    def pseudo_labels(self, teacher: Checkpoint | None) -> Tracks:
        """From hindsight, by the teacher's association or the hand-weighted one. It excuses confident detections."""
        is_learned = teacher is not None and teacher.design.association
        parameters = Parameters(frame_rate=self.rate, confident=None if is_learned else FIRST_BIRTHS)
        tracks = hindsight(self, parameters, association_of(parameters, teacher) if teacher else None)
        doubts = self.detections[self.detections.score > DOUBTED]
        return Tracks.concat([tracks.replace(score=1), doubts.replace(score=0)])

    def labelled(self, gt: Tracks, paper: bool = False) -> Self:
        """With each detection matched to a label. A row that is not scored excuses the detection on it."""
        gt = gt[(gt.box[:, 2:].min(axis=1) > 0) & (gt.frame <= len(self))]
        is_scored = (gt.score != 0) & (gt.id != NO_ID)
        labels, unscored = _in_order(gt[is_scored]), gt[~is_scored]
        labels = labels.replace(
            id=np.unique(labels.id, return_inverse=True)[1],
            status=labels.status if (labels.status == Status.OCCLUDED).any() else Status.UNKNOWN,
        )
        ids, expected = np.full(len(self.detections), NO_ID), np.full_like(self.expected, np.nan)
        for rows, known, others in zip(
            self.slices(), *(one.by_frame(len(self)) for one in (labels, unscored)), strict=True
        ):
            boxes = self.detections.box[rows, None]
            if len(others):
                ids[rows][iou(boxes, others.box).max(axis=1) >= CORRECT_IOU] = IGNORED
            overlaps = iou(boxes, known.box)
            overlaps[(ids[rows, None] == IGNORED) & (overlaps < CORRECT_IOU)] = 0
            found, columns = assign((overlaps - LABEL_IOU) * (1 + self.detections.score[rows, None]))
            ids[rows][found], expected[rows][found] = known.id[columns], known.box[columns]
        return self.with_labels(with_status(labels, self.size, paper), ids, expected)

    def with_labels(self, labels: Tracks, ids: Ints, expected: Floats) -> Self:
        return replace(self, detections=self.detections.replace(id=ids), expected=expected, labels=labels)

    def __getitem__(self, frames: slice) -> Self:
        """A step of -1 plays it backwards, and one of 2 at half the frame rate."""
        numbers, kept = np.zeros(len(self) + 1, np.int64), range(len(self))[frames]
        numbers[np.array(kept, np.int64) + 1] = range(1, len(kept) + 1)

        def rows(tracks: Tracks) -> Ints:
            [found] = numbers[tracks.frame].nonzero()
            return found[np.argsort(numbers[tracks.frame[found]], kind="stable")]

        part, labels = self.keep(rows(self.detections)), self.labels[rows(self.labels)]
        return replace(
            part,
            rate=self.rate / abs(kept.step),
            camera=self.camera[frames],
            images=None if self.images is None else self.images[frames],
            detections=part.detections.replace(frame=numbers[part.detections.frame]),
            labels=labels.replace(frame=numbers[labels.frame]),
        )

    def keep(self, rows: Ints | Mask) -> Self:
        """With these detections only."""
        embeddings = [some[rows] for some in self.embeddings]
        return replace(self, detections=self.detections[rows], embeddings=embeddings, expected=self.expected[rows])

    def mirrored(self) -> Self:
        def mirror(boxes: Floats) -> Floats:
            return np.column_stack([self.size[0] - boxes[:, 0] - boxes[:, 2], boxes[:, 1:]])

        flip = np.array([[-1, 0, self.size[0]], [0, 1, 0], [0, 0, 1]])
        return replace(
            self,
            camera=flip @ self.camera @ flip,
            images=None if self.images is None else self.images[:, :, ::-1],
            detections=self.detections.replace(box=mirror(self.detections.box)),
            expected=mirror(self.expected),
            labels=self.labels.replace(box=mirror(self.labels.box)),
        )

    def reduced(self) -> Self:
        """With boxes in the pixels of `images`."""
        if self.images is None:
            return self
        scale = self.images.shape[2] / self.size[0]
        zoom = np.diag([scale, scale, 1])
        return replace(
            self,
            size=(self.images.shape[2], self.images.shape[1]),
            camera=zoom @ self.camera @ np.linalg.inv(zoom),
            detections=self.detections.replace(box=self.detections.box * scale),
            expected=self.expected * scale,
            labels=self.labels.replace(box=self.labels.box * scale),
        )

    def frames(self) -> Iterator[Frame]:
        """Those of a `reduced` clip."""
        import cv2

        if self.images is None:
            return _blank(NoFrames(Path(), Stated(self.rate, len(self), self.size), ""))
        upright = (np.asarray(cv2.flip(one[:, ::-1], 1)) if one.strides[1] < 0 else one for one in self.images)
        return (Frame(number, image) for number, image in enumerate(upright, 1))


def _blank(frames: Frames) -> Iterator[Frame]:
    return (Frame(number, np.zeros((0, 0, 3), np.uint8), frames) for number in range(1, frames.count + 1))


def _in_order(tracks: Tracks) -> Tracks:
    return tracks[np.argsort(tracks.frame, kind="stable")]
