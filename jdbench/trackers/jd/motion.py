"""Motion: constant-velocity Kalman filters, which follow the camera and distrust an outlier."""

import math

from jdbench.boxes import Floats
from jdbench.trackers.jd.corners import Box, Pose, box_of, four, store, units_of
from jdbench.trackers.jd.tracklets import FILTERS, LAST_SEEN, MAIN, Record, Records
from jdbench.utils.jit import jit

DEGREES = 4.0  # Of freedom. A detector's errors follow Student's t: a box cut short by an occluder is far off.
NOISE_SCALES = 1.0, 0.1, 10.0, 1e-4  # The filters differ in how much noise they allow the detector.

# Standard deviations of each coordinate of a pose.
START_SPEED = 2.0, 0.67, 0.13, 0.0
PROCESS_NOISE = 0.05, 0.05, 0.08, 0.25  # In a second.
ACCELERATION = 1.0, 0.3, 0.12, 0.0  # As shares of the parameter.
CAMERA_ERROR = 0.4  # As a share of the camera's motion.
MISS_DRAG, GROWTH_DRAG = 0.2, 0.5  # Per second.


@jit
def start_filters(track: Record, found: Record) -> None:
    for filter in range(FILTERS):
        for axis in range(4):
            track.poses[filter, axis] = found.pose[axis]
            track.covariances[0, filter, axis] = found.noise[axis] * NOISE_SCALES[filter]
            track.covariances[2, filter, axis] = START_SPEED[axis] ** 2
    store(track.box, four(found.box))


@jit
def predict(tracks: Records, scene: Record, warp: Floats, acceleration: float, coasts: bool) -> None:
    """Advance to this frame, which counts as a miss until a correction. `warp` is the camera's motion."""
    step, zoom = 1 / scene.rate, math.hypot(warp[0, 0], warp[0, 1])
    growth_kept, speed_kept = math.exp(-step * GROWTH_DRAG), math.exp(-step * MISS_DRAG)
    for track in tracks:
        track.age += 1
        track.misses += 1
        for filter in range(FILTERS):
            pose, velocity, covariance = track.poses[filter], track.velocities[filter], track.covariances[:, filter]
            velocity[2] *= growth_kept
            for axis in range(4):
                velocity[axis] *= speed_kept if track.misses > 1 else 1.0
                pose[axis] += velocity[axis] * step if coasts and filter != LAST_SEEN else 0.0
            x, y = _warped(warp, pose[0], pose[1])
            carried = x - pose[0], y - pose[1], 0.0, 0.0
            pose[0], pose[1], pose[2] = x, y, pose[2] + math.log(zoom)
            units = units_of(four(track.poses[MAIN]))
            for axis in range(4):
                covariance[0, axis] += (CAMERA_ERROR * carried[axis] / units[axis]) ** 2
                covariance[0, axis] += step * (2 * covariance[1, axis] + step * covariance[2, axis])
                covariance[0, axis] += step * PROCESS_NOISE[axis] ** 2
                covariance[1, axis] += step * covariance[2, axis]
                covariance[2, axis] += step * (acceleration * ACCELERATION[axis]) ** 2
        store(track.box, box_of(four(track.poses[MAIN])))
        for past in track.past:
            x, y = _warped(warp, (past[0] + past[2]) / 2, (past[1] + past[3]) / 2)
            across, down = zoom * (past[2] - past[0]) / 2, zoom * (past[3] - past[1]) / 2
            store(past, (x - across, y - down, x + across, y + down))


@jit
def _warped(warp: Floats, x: float, y: float) -> tuple[float, float]:
    return warp[0, 0] * x + warp[0, 1] * y + warp[0, 2], warp[1, 0] * x + warp[1, 1] * y + warp[1, 2]


@jit
def correct_filters(track: Record, found: Record) -> float:
    """Take in a detection. Returns its squared Mahalanobis distance."""
    covariances, mahalanobis = track.covariances, 0.0
    for axis, unit in enumerate(units_of(four(track.poses[MAIN]))):
        innovation = (found.pose[axis] - track.poses[MAIN, axis]) / unit
        mahalanobis += innovation**2 / (covariances[0, MAIN, axis] + found.noise[axis])
    for filter in range(FILTERS):
        for axis in range(4):
            pose, both = covariances[0, filter, axis], covariances[1, filter, axis]
            total = pose + found.noise[axis] * (DEGREES + mahalanobis) / (DEGREES + 4) * NOISE_SCALES[filter]
            innovation = found.pose[axis] - track.poses[filter, axis]
            track.poses[filter, axis] += pose / total * innovation
            track.velocities[filter, axis] += both / total * innovation
            covariances[0, filter, axis] -= pose * pose / total
            covariances[1, filter, axis] -= both * pose / total
            covariances[2, filter, axis] -= both * both / total
    return mahalanobis


@jit
def untruncated(box: Box, truncation: tuple[float, float], expected: Pose) -> Box:
    """A box that the image's edge has cut, extended beyond it to its expected size."""
    across = max(math.exp(expected[2] + expected[3]) - (box[2] - box[0]), 0.0) * truncation[0]
    down = max(math.exp(expected[2]) - (box[3] - box[1]), 0.0) * truncation[1]
    return box[0] + min(across, 0.0), box[1] + min(down, 0.0), box[2] + max(across, 0.0), box[3] + max(down, 0.0)
