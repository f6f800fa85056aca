"""What the process finds out as it goes: how to read its detector's scores, and what is usual in the scene."""

import math

import numpy as np

from jdbench.boxes import Floats
from jdbench.trackers.jd.corners import area_of, covered, four, iou_of, pose_of, share_of, shared, store, units_of
from jdbench.trackers.jd.tracklets import CONFIRMED, FILTERS, LAST_SEEN, MAIN, NONE, SCENE, Record, Records, Vectors
from jdbench.tracks import Ints
from jdbench.utils.jit import jit

SCORES_KEPT, INNOVATIONS_KEPT = 2000, 500
RANK_POWER = 0.25  # Most of a detector's boxes are right, so a middling rank is a high confidence.
USUAL_NOISE = (0.08, 0.088, 0.085, 0.17)  # A weak detector's error in each coordinate of a pose, in units.
USUAL_CONFIDENCE, USUAL_IOU = 0.9, 0.8
USUAL_SIMILARITIES = (0.8, 0.03), (-0.05, 0.06)
USUAL_ERROR, USUAL_MISS_RATE, USUAL_OVERLAP = 0.02, 0.02, 0.15
MISSES_WORTH, LARGEST_ERROR = 50, 0.5
USUAL_WORTH = 10  # In innovations.
ERROR_PER_INNOVATION = 1.7  # Errors last for several frames, so they are larger than they seem.
LEAST_ERROR, OUTLIER = 0.015, 4  # In units, and in standard deviations.
OCCLUDED_NOISE, UNSURE_NOISE, TRUNCATED_NOISE = 2, 8, 10
EDGE = 0.005  # A box this share of the image from its edge touches it.
OWN, OTHER = range(2)


class Confidence:
    """Turns any detector's scores into 0 to 1: shares of the best so far or, beyond that range, recent ranks."""

    def __init__(self) -> None:
        self._recent = np.zeros(0)
        self._ranked = False

    def __call__(self, scores: Floats) -> Floats:
        if not len(scores):
            return scores
        self._recent = np.concatenate([self._recent[-SCORES_KEPT:], scores])
        best = self._recent.max()
        self._ranked |= best > 1 or scores.min() < 0
        if self._ranked:
            return (np.searchsorted(np.sort(self._recent), scores, side="right") / len(self._recent)) ** RANK_POWER
        return (scores + 1e-9) / (best + 1e-9)


def new_scene(rate: float) -> Record:
    scene = np.zeros(1, SCENE)[0]
    scene["rate"], scene["deviation"], scene["innovations"] = rate, USUAL_NOISE, USUAL_WORTH
    scene["confidence"], scene["iou"], scene["similarities"] = USUAL_CONFIDENCE, USUAL_IOU, USUAL_SIMILARITIES
    scene["errors"], scene["miss_rate"], scene["overlap"] = USUAL_ERROR, USUAL_MISS_RATE, USUAL_OVERLAP
    return scene


@jit
def describe_detections(detections: Records, boxes: Floats, confidence: Floats, category: Ints, scene: Record) -> None:
    """Fill in the records, from boxes as x, y, w, h."""
    for row in range(len(detections)):
        found, (x, y, w, h) = detections[row], four(boxes[row])
        store(found.box, (x, y, x + w, y + h))
        store(found.pose, pose_of(four(found.box)))
        found.confidence, found.category = confidence[row], category[row]
    for row in range(len(detections)):
        found, box, behind = detections[row], four(detections[row].box), 0
        for index in range(len(detections)):
            other = four(detections[index].box)
            common = shared(box, other)
            if index != row and common > 0:
                behind |= covered(box, other) if other[3] > box[3] else 0
                found.iou = max(found.iou, iou_of(box, other))
                if confidence[index] > confidence[row]:
                    found.duplicate = max(found.duplicate, iou_of(box, other))
                    found.part = max(found.part, common / area_of(box))
        found.occlusion = share_of(behind)
        for axis, side in enumerate((scene.width, scene.height)):
            found.truncation[axis] = (abs(side - box[axis + 2]) <= EDGE * side) - (abs(box[axis]) <= EDGE * side)
        extra = OCCLUDED_NOISE * found.occlusion + UNSURE_NOISE * (1 - found.confidence)
        for axis in range(4):
            found.noise[axis] = scene.deviation[axis] * (scene.deviation[axis] + extra * USUAL_NOISE[axis])
        if found.truncation[0] or found.truncation[1]:  # It says little of the aspect ratio.
            found.noise[3] *= 1 + TRUNCATED_NOISE


@jit
def is_steady(track: Record) -> bool:
    """Before this frame's correction."""
    return track.misses == 1 and track.hits > CONFIRMED


@jit
def calibrate(scene: Record, tracks: Records, detections: Records, similarity: Vectors) -> None:
    """Learn from the steady tracks that have a detection, before it corrects them."""
    rows, count = np.empty(len(tracks), np.int64), 0
    for row in range(len(tracks)):
        if is_steady(tracks[row]) and tracks[row].detection != NONE:
            rows[count] = row
            count += 1
        if is_steady(tracks[row]):
            scene.miss_rate += ((tracks[row].detection == NONE) - scene.miss_rate) / (MISSES_WORTH + scene.innovations)
    scene.innovations = min(scene.innovations + count, max(INNOVATIONS_KEPT, count))
    rate, deviation, flows = 1 / scene.innovations, four(scene.deviation), np.empty((2, count))
    for index in range(count):
        track = tracks[rows[index]]
        found, last = detections[track.detection], four(track.poses[LAST_SEEN])
        for axis, unit in enumerate(units_of(last)):
            step = found.pose[axis] - last[axis]
            error = ERROR_PER_INNOVATION * abs(step - track.velocities[MAIN, axis] / scene.rate) / unit + LEAST_ERROR
            scene.deviation[axis] += rate * (min(error, OUTLIER * deviation[axis]) - deviation[axis])
            for filter in range(FILTERS):
                error = min(abs(found.pose[axis] - track.poses[filter, axis]) / unit, LARGEST_ERROR)
                scene.errors[filter, axis] += rate * (error - scene.errors[filter, axis])
            if axis < 2:
                flows[axis, index] = step * scene.rate
        scene.overlap += rate * (found.iou - scene.overlap)
        scene.confidence += rate * (found.confidence - scene.confidence)
        scene.iou += rate * (iou_of(four(track.box), four(found.box)) - scene.iou)
        for kind in range(min(count, 2)):
            mean, variance = scene.similarities[kind, 0], scene.similarities[kind, 1]
            difference = similarity[rows[(index + kind) % count], track.detection] - mean
            scene.similarities[kind, 0] += rate * difference
            scene.similarities[kind, 1] += rate * (difference**2 - variance)
    for axis in range(2 if count else 0):
        scene.flow[axis] = median(flows[axis], count)


@jit
def median(values: Floats, count: int) -> float:
    """Of the first `count`, which it sorts; 0 of none."""
    for end in range(1, count):
        while end and values[end - 1] > values[end]:
            values[end - 1], values[end] = values[end], values[end - 1]
            end -= 1
    return (values[(count - 1) // 2] + values[count // 2]) / 2 if count else 0.0


@jit
def similarity_deviation(scene: Record, kind: int) -> float:
    return math.sqrt(scene.similarities[kind, 1] + 1e-3)
