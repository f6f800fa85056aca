"""Boxes, and poses: the form in which boxes are filtered and moved.

A pose is the centre's x and y, the log of the height, and the log of width over height. A move is a change of pose,
with its shift in units of the box's size, so that it means the same near and far.
"""

import numpy as np

from jdbench.boxes import Floats, area, intersection, to_corners
from jdbench.trackers.jd.corners import occlusions
from jdbench.tracks import OCCLUDED_BELOW, Ints, Status, Tracks


def to_pose(boxes: Floats) -> Floats:
    logs = np.log(boxes[:, 2:])
    return np.column_stack([boxes[:, :2] + boxes[:, 2:] / 2, logs[:, 1], logs[:, 0] - logs[:, 1]])


def to_box(poses: Floats) -> Floats:
    sides = np.exp(poses[..., 2:3] + poses[..., 3:] * [1, 0])
    return np.concatenate([poses[..., :2] - sides / 2, sides], axis=-1)


def units(poses: Floats) -> Floats:
    """What a move of 1 is in each coordinate: the root of the area for a shift, and 1 for the logs."""
    unit = np.ones_like(poses)
    unit[..., :2] = np.exp(poses[..., 2:3] + poses[..., 3:] / 2)
    return unit


def move_between(poses: Floats, ends: Floats) -> Floats:
    return (ends - poses) / units(poses)


def moved(poses: Floats, moves: Floats) -> Floats:
    return poses + moves * units(poses)


def in_view(boxes: Floats, width: int, height: int) -> Floats:
    """The share of each box that lies inside the image."""
    return intersection(boxes, np.array([0.0, 0.0, width, height])) / area(boxes)


def occlusion(boxes: Tracks) -> Floats:
    """The share of each box that is behind others of its frame, which reach lower. They are sorted by frame."""
    return occlusions(boxes.frame, to_corners(boxes.box))[0]


def occluders(boxes: Tracks) -> Ints:
    """The row that hides most of each box, or else its own."""
    return occlusions(boxes.frame, to_corners(boxes.box))[1]


def with_status(tracks: Tracks, size: tuple[int, int], paper: bool = False) -> Tracks:
    """The tracks with each unknown status filled in: occluded if mostly hidden by boxes that reach lower, or by the
    image's edge. The paper's rule is any overlap with such a box, and nothing else."""
    covered = occlusion(tracks)
    hidden = covered > 0 if paper else (1 - covered) * in_view(tracks.box, *size) < OCCLUDED_BELOW
    guess = np.where(hidden, Status.OCCLUDED, Status.VISIBLE)
    return tracks.replace(status=np.where(paper | (tracks.status == Status.UNKNOWN), guess, tracks.status))
