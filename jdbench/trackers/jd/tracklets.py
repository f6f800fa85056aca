"""The records that the process keeps: of each track, of a frame's detections, and of the scene."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from jdbench.tracks import Status

Records = NDArray[Any]
Record = Any
Vectors = NDArray[np.float32]
Statuses = NDArray[np.int8]

HISTORY = 100  # Numbers kept of a track's past jumps, and of its past diffusions.
PAST = 32  # Detections kept of a track.
CONFIRMED = 3  # Hits.
FILTERS = 4
MAIN, AGILE, STEADY, LAST_SEEN = range(FILTERS)  # Each track's Kalman filters.
NONE = -1  # In place of a row or a serial.
VISIBLE, OCCLUDED, INVISIBLE = Status.VISIBLE.value, Status.OCCLUDED.value, Status.INVISIBLE.value


def _record(*fields: Any) -> np.dtype[Any]:
    return np.dtype(list(fields), align=True)


DETECTION = _record(
    ("box", float, 4),  # As corners, like every box in these records.
    ("pose", float, 4),
    ("noise", float, 4),  # The pose's variance, in units.
    ("category", int),
    ("confidence", float),
    ("occlusion", float),  # The share behind other detections.
    ("truncation", float, 2),  # -1 or 1 where the image's near or far edge cuts the box, else 0.
    ("iou", float),  # The largest with another detection,
    ("duplicate", float),  # the largest with a more confident one,
    ("part", float),  # and its largest share in a more confident one.
    ("objectness", float),  # The association's log odds that it is an object,
    ("birth_odds", float),  # a new one,
    ("odds", float),  # and a known one.
)

TRACK = _record(
    ("serial", int),  # In order of birth.
    ("id", int),  # `NO_ID` until first reported.
    ("category", int),
    ("status", np.int8),
    ("hits", int),  # Frames with a detection.
    ("age", int),  # Frames since the first of them,
    ("misses", int),  # and since the last.
    ("vehicle", int),  # The serial of the one at which it was last seen.
    # Motion.
    ("poses", float, (FILTERS, 4)),
    ("velocities", float, (FILTERS, 4)),  # Of the poses, per second.
    ("covariances", float, (3, FILTERS, 4)),  # In units: of the pose, of pose with velocity, and of the velocity.
    ("box", float, 4),  # Of the main filter.
    ("flow", float, 2),  # The scene's, as it was when last detected,
    ("carried", float, 2),  # and how far a change in that has carried it since.
    # Its detections, newest first. The first of all stands for any that it lacks.
    ("past", float, (PAST, 4)),
    ("past_age", float, PAST),
    ("past_confidence", float, PAST),
    ("truncation", float, 2),  # Of the newest,
    ("occlusion", float),  # as is this.
    # Running means, of its detections':
    ("confidence", float),
    ("objectness", float),
    ("mahalanobis", float),  # log(1 + the squared distance),
    ("aspect", float),  # where they were not truncated,
    ("usual_similarity", float),
    # What this frame showed. Zeros stand for a crop not taken and a detection not found.
    ("detection", int),  # Its row, or `NONE`.
    ("similarity", float),
    ("odds", float),  # The log odds of its best pair,
    ("rival_odds", float),  # and of the best other pair with the same detection.
    ("new_objectness", float),
    ("crop", int),  # Its row, or `NONE`.
    ("crop_pose", float, 4),
    ("crop_similarity", float),
    # Its actions, newest first.
    ("jumps", np.float32, HISTORY),
    ("moves", np.float32, HISTORY),
)

SCENE = _record(
    ("rate", float),
    ("width", float),
    ("height", float),
    ("has_pixels", float),
    ("starts_at_detection", bool),  # A detected track's diffusion does, and not at its filter.
    ("camera_moving", float),  # The share of recent frames in which it moved.
    ("flow", float, 2),  # The median velocity of its tracks, in pixels a second.
    ("deviation", float, 4),  # The detector's error in each coordinate of a pose, in units,
    ("innovations", float),  # and how many it was estimated from.
    # Running means, over steady tracks:
    ("confidence", float),
    ("iou", float),  # of the predicted box with the detected one.
    ("miss_rate", float),
    ("errors", float, (FILTERS, 4)),  # Of each filter's prediction, in units.
    ("overlap", float),  # A detection's largest IoU with another.
    ("similarities", float, (2, 2)),  # The mean and variance of a detection's, to its own track and to another.
)
