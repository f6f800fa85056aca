"""Teaching the association network on the tracker's own mistakes (DAgger), by cross-entropy."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from jdbench.trackers.jd import networks
from jdbench.trackers.jd.association import Association
from jdbench.trackers.jd.checkpoint import Checkpoint
from jdbench.trackers.jd.learned import LearnedAssociation
from jdbench.trackers.jd.linker import Linker
from jdbench.trackers.jd.pairs import PAIR, SCENE_INPUTS, Pairs
from jdbench.trackers.jd.parameters import Parameters
from jdbench.trackers.jd.tracklets import NONE, Record, Records, Vectors
from jdbench.trackers.jd.training.clips import FIRST_BIRTHS, IGNORED, Clip
from jdbench.trackers.jd.training.owners import Owners
from jdbench.tracks import Ints, Mask

STAND_IN = 0.1  # The credit for the track that last had a label's detection, where its owner has 1.
SURE, FALSE_WEIGHT = 0.5, 0.2  # A confident detection without a label is often real, so it counts for little.
DOUBT_IOU = 0.2  # Pseudo-labels end where they are in doubt, so one that begins on a track is not surely new.
BATCH_PAIRS, EASY_SHARE = 1500, 0.2
SCENE_NOISE = 0.5  # A few videos have few scenes, and exact inputs would identify each.
LARGEST_LOGIT = 40


@dataclass
class Lesson:
    """One frame's pairs, and their right answers."""

    inputs: Vectors
    tracks: Ints  # Numbered from 1, and 0 in the pairs without one.
    detections: Ints
    credits: Vectors  # Of each pair. A detection whose pairs have none is false.
    weights: Vectors  # Of each detection.
    error: float  # Of the network that made the run.


class Pupil(LearnedAssociation):
    """Keeps what it was shown. Until it `is_trained`, the hand-weighted association decides."""

    def __init__(self, parameters: Parameters, checkpoint: Checkpoint, is_trained: bool) -> None:
        super().__init__(parameters, checkpoint)
        self._is_trained = is_trained

    def match(self, tracks: Records, detections: Records, similarity: Vectors, scene: Record) -> tuple[Ints, Ints]:
        self.serials = np.append(tracks["serial"], NONE - 1)
        matches = super().match(tracks, detections, similarity, scene)
        return matches if self._is_trained else Association.match(self, tracks, detections, similarity, scene)

    def judge(self, pairs: Pairs) -> Vectors:
        self.pairs, self.logits = pairs, super().judge(pairs)
        return self.logits

    def births(self, detections: Records) -> Mask:
        return super().births(detections) if self._is_trained else detections["confidence"] > FIRST_BIRTHS


def collect(clip: Clip, checkpoint: Checkpoint, is_trained: bool, hindsight: bool) -> list[Lesson]:
    """Run the association over a clip. A pair is right if its track owns its detection's label."""
    parameters, ids = Parameters(frame_rate=clip.rate), clip.detections.id
    pupil = Pupil(parameters, checkpoint, is_trained)
    linker, owners, lessons = Linker(parameters, pupil), Owners(ids.max(initial=0) + 1, clip.rate), []
    weights = np.select([ids == IGNORED, (ids < 0) & (clip.detections.score > SURE)], [0, FALSE_WEIGHT], 1)
    for read in clip.play(linker):
        if len(read):
            lessons.append(_lesson(pupil, owners, ids[read], weights[read].astype(np.float32), hindsight))
        owners.update(linker.tracks, ids[read])
    return lessons


def _lesson(pupil: Pupil, owners: Owners, labels: Ints, weights: Vectors, hindsight: bool) -> Lesson:
    rows, columns, inputs = pupil.pairs
    serials, alone = pupil.serials[rows], rows == NONE
    credits = np.maximum(
        owners.serials[labels][columns] == serials, STAND_IN * (owners.latest[labels][columns] == serials)
    )
    credits[alone] = is_new = (np.bincount(columns, credits) == 0) & (labels >= 0)
    if hindsight:
        weights[is_new & (inputs[alone].view(PAIR)["best_iou"][:, 0] > 2 * DOUBT_IOU - 1)] = 0
    odds = np.exp(pupil.logits.clip(max=LARGEST_LOGIT))
    right = (np.bincount(columns, odds * credits) + (labels < 0)) / (np.bincount(columns, odds) + 1)
    return Lesson(inputs, rows - NONE, columns, credits.astype(np.float32), weights, float(weights @ (1 - right)))


def batches(lessons: list[Lesson], count: int, random: Generator) -> list[tuple[list[Lesson], Vectors]]:
    """Frames with errors are drawn more often, and count for that much less. A crowd counts by the root of its size."""
    sizes = np.array([len(lesson.tracks) for lesson in lessons])
    errors = np.array([lesson.error for lesson in lessons]) / sizes + 1e-9
    chances = (errors + EASY_SHARE * errors.mean()) / np.sqrt(sizes)
    chances /= chances.sum()
    shares = 1 / (np.sqrt(sizes) * chances)
    shares = (shares / (chances @ shares)).astype(np.float32)
    draws = random.choice(len(lessons), (count, max(1, round(BATCH_PAIRS / (chances @ sizes)))), p=chances)
    return [([lessons[row] for row in rows], shares[rows]) for rows in draws]


def loss(weights: networks.Weights, lessons: list[Lesson], shares: Vectors) -> Tensor:
    """Of these frames together, each with its share."""
    frames = np.repeat(np.arange(len(lessons)), [len(lesson.tracks) for lesson in lessons])
    tracks, detections = (
        np.unique((frames << 32) + np.concatenate([getattr(lesson, name) for lesson in lessons]), return_inverse=True)[
            1
        ]
        for name in ("tracks", "detections")
    )
    inputs, credits, counts = (
        torch.from_numpy(np.concatenate([getattr(lesson, name) for lesson in lessons]))
        for name in ("inputs", "credits", "weights")
    )
    inputs[:, SCENE_INPUTS] += SCENE_NOISE * torch.randn(len(lessons), SCENE_INPUTS.stop)[frames]
    odds = networks.associate(weights, inputs, tracks, detections).clamp(-LARGEST_LOGIT, LARGEST_LOGIT).exp()
    total, right, credit = (
        torch.zeros(len(counts)).index_add(0, torch.from_numpy(detections), one)
        for one in (odds, odds * credits, credits)
    )
    counts *= torch.from_numpy(np.repeat(shares, [len(lesson.weights) for lesson in lessons]))
    return counts @ (total.log1p() - (right + (credit == 0)).log()) / len(odds)
