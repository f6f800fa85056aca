"""The arithmetic of one box at a time, for compiled loops. Here a box is its left, top, right and bottom."""

import math
from typing import Any

import numpy as np

from jdbench.boxes import Floats
from jdbench.tracks import Ints
from jdbench.utils.jit import jit

Box = tuple[float, float, float, float]
Pose = tuple[float, float, float, float]

SAMPLES = 8  # Along each side of a box, where its occlusion is measured.


@jit
def four(values: Any) -> Box:
    return values[0], values[1], values[2], values[3]


@jit
def store(place: Any, values: Box) -> None:
    for index in range(4):
        place[index] = values[index]


@jit
def box_of(pose: Pose) -> Box:
    half_width, half_height = math.exp(pose[2] + pose[3]) / 2, math.exp(pose[2]) / 2
    return pose[0] - half_width, pose[1] - half_height, pose[0] + half_width, pose[1] + half_height


@jit
def pose_of(box: Box) -> Pose:
    width, height = box[2] - box[0], box[3] - box[1]
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2, math.log(height), math.log(width / height)


@jit
def units_of(pose: Pose) -> Pose:
    size = math.exp(pose[2] + pose[3] / 2)
    return size, size, 1.0, 1.0


@jit
def shifted(box: Box, x: float, y: float) -> Box:
    return box[0] + x, box[1] + y, box[2] + x, box[3] + y


@jit
def area_of(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


@jit
def shared(a: Box, b: Box) -> float:
    return max(min(a[2], b[2]) - max(a[0], b[0]), 0.0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0.0)


@jit
def iou_of(a: Box, b: Box) -> float:
    common = shared(a, b)
    return common / (area_of(a) + area_of(b) - common) if common > 0 else 0.0


@jit
def share_in_view(box: Box, scene: Any) -> float:
    return shared(box, (0.0, 0.0, scene.width, scene.height)) / area_of(box)


@jit
def margin(box: Box, scene: Any) -> float:
    """From the box to the image's nearer side, in its own sizes. It is negative for a box that reaches beyond."""
    return min(box[0], scene.width - box[2]) / math.sqrt(area_of(box))


@jit
def covered(box: Box, other: Box) -> int:
    """A bit for each of the box's sample points that lies in the other."""
    if other[0] > box[2] or other[2] < box[0] or other[1] > box[3] or other[3] < box[1]:
        return 0
    across = down = 0
    for index in range(SAMPLES):
        share = (index + 0.5) / SAMPLES
        across |= (other[0] <= box[0] + (box[2] - box[0]) * share < other[2]) << index
        down |= (other[1] <= box[1] + (box[3] - box[1]) * share < other[3]) << (SAMPLES * index)
    return across * down


@jit
def share_of(points: int) -> float:
    count = 0
    while points:
        points &= points - 1
        count += 1
    return count / SAMPLES**2


@jit
def occlusions(frames: Ints, boxes: Floats) -> tuple[Floats, Ints]:
    shares, occluders, first = np.zeros(len(boxes)), np.arange(len(boxes)), 0
    for row in range(len(boxes)):
        first = first if frames[first] == frames[row] else row
        points, most, other = 0, 0.0, first
        while other < len(boxes) and frames[other] == frames[row]:
            if boxes[other, 3] > boxes[row, 3]:
                points |= covered(four(boxes[row]), four(boxes[other]))
                if shared(four(boxes[row]), four(boxes[other])) > most:
                    most, occluders[row] = shared(four(boxes[row]), four(boxes[other])), other
            other += 1
        shares[row] = share_of(points)
    return shares, occluders


@jit
def squash(value: float) -> float:
    """For a network's input: the same near 0, and a square root far from it."""
    return value / math.sqrt(1 + abs(value))
