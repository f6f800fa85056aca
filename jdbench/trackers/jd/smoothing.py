"""Completing tracks in hindsight: gaps are filled, and boxes smoothed by Whittaker's method."""

import numpy as np
from scipy.linalg import solveh_banded

from jdbench.boxes import Floats, iou
from jdbench.trackers.jd.geometry import move_between, to_box, to_pose, units
from jdbench.tracks import Ints, Mask, Status, Tracks

MISSED_AT_MOST = 0.3  # Seconds. A longer gap means that something hid the object, though no detection shows what.
CONFIDENCE_POWER = 4
LEAST_WEIGHT = 0.02  # In a gap, the straight line pulls a little.
OUTLIER_MOVE = 0.2
SECONDS = 0.02, 0.04, 0.08, 0.15, 0.3, 0.6  # Over which to smooth. Cross-validation chooses for each coordinate.
LEFT_OUT, OF_EVERY = 3, 10  # Boxes. A detector's errors last, so one alone would favour too little smoothing.
GAPS = 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.5, 2, 3, 4  # Seconds.
FILLED_IOU = 0.65


def complete(tracks: Tracks, drift: Floats, rate: float) -> Tracks:
    """A smooth box in every frame of each track, but for gaps that are too long to guess at.

    `drift` (frames, 2) is how far the camera has moved the background. Scores are confidences.
    """
    if not len(tracks):
        return tracks
    seen = tracks[np.lexsort((tracks.frame, tracks.id))]
    steps = np.diff(seen.frame, append=0)
    is_last = (np.diff(seen.id, append=seen.id[-1] + 1) != 0) | (steps > _longest_gap(seen, drift, rate) + 1)
    steps[is_last] = 1
    at, source = np.cumsum(steps) - steps, np.repeat(np.arange(len(seen)), steps)
    frames = seen.frame[source] + np.arange(len(source)) - at[source]
    offsets, piece = np.pad(drift[frames - 1], ((0, 0), (0, 2))), (np.cumsum(is_last) - is_last)[source]
    poses = _smooth(at, to_pose(seen.box) - offsets[at], seen.score.clip(0, 1) ** CONFIDENCE_POWER, piece, rate)
    status = np.where(steps[source] - 1 > MISSED_AT_MOST * rate, Status.OCCLUDED, Status.UNKNOWN)
    status[at] = seen.status
    whole = seen[source].replace(box=to_box(poses + offsets), frame=frames, status=status)
    return whole[np.argsort(frames, kind="stable")]


def _longest_gap(seen: Tracks, drift: Floats, rate: float) -> int:
    """In frames: the longest over which a straight line finds these tracks' own boxes well enough, in the median."""
    boxes, keys, longest = seen.box - np.pad(drift[seen.frame - 1], ((0, 0), (0, 2))), (seen.id << 32) + seen.frame, 1
    for half in np.unique(np.ceil(np.array(GAPS) * rate / 2).astype(int)):
        before, after = (np.searchsorted(keys, keys + step).clip(max=len(keys) - 1) for step in (-half, half))
        known = (keys[before] == keys - half) & (keys[after] == keys + half)
        if not known.any() or np.median(iou((boxes[before] + boxes[after]) / 2, boxes)[known]) < FILLED_IOU:
            break
        longest = 2 * half - 1
    return longest


def _smooth(at: Ints, poses: Floats, trust: Floats, piece: Ints, rate: float) -> Floats:
    """All pieces as one banded system. It is solved twice, so that stray poses count less."""
    if len(piece) < 3:
        return poses
    inner = (piece[2:] == piece[:-2]).astype(np.float64)
    bending = np.array(  # The diagonals of the penalty on second differences, highest first.
        [np.convolve(inner, [0, 0, 1]), np.convolve(inner, [0, -2, -2]), np.convolve(inner, [1, 4, 1])]
    )

    def solve(axis: int, seconds: float, kept: Mask, trust: Floats) -> Floats:
        weights = np.full(len(piece), LEAST_WEIGHT * min(1, (seconds * rate) ** 4))
        weights[at[kept]] = LEAST_WEIGHT + trust[kept]
        system = bending * (seconds * rate) ** 4
        system[2] += weights
        return np.asarray(
            solveh_banded(system, weights * np.interp(np.arange(len(piece)), at[kept], poses[kept, axis]))
        )

    is_inner = (np.diff(piece[at], prepend=-1) == 0) & (np.diff(piece[at], append=-1) == 0)
    tested, everywhere = is_inner & (np.arange(len(at)) % OF_EVERY < LEFT_OUT), np.ones(len(at), bool)
    scales = (trust[:, None] / units(poses))[tested]

    def best_seconds(axis: int) -> float:
        errors = [
            np.abs(solve(axis, one, ~tested, trust)[at] - poses[:, axis])[tested] @ scales[:, axis] for one in SECONDS
        ]
        return SECONDS[int(np.argmin(errors))]

    seconds = [best_seconds(axis) for axis in range(4)]
    first = np.column_stack([solve(axis, one, everywhere, trust) for axis, one in enumerate(seconds)])
    trust = trust / (1 + (move_between(first[at], poses) ** 2).sum(axis=1) / OUTLIER_MOVE**2)
    return np.column_stack([solve(axis, one, everywhere, trust) for axis, one in enumerate(seconds)])
