"""What the association network is shown: each detection with its nearest tracks, and once with none.

Lengths are in the pair's own sizes and times in seconds, and the scene says what is usual. So no input depends on the
image's size, the frame rate's unit or the scale of the detector's scores.
"""

import math
from typing import NamedTuple

import numpy as np

from jdbench.boxes import Floats
from jdbench.trackers.jd.association import match_odds, place_cost
from jdbench.trackers.jd.calibration import OTHER, OWN, USUAL_NOISE, is_steady, median, similarity_deviation
from jdbench.trackers.jd.corners import Box, box_of, covered, four, iou_of, margin, share_of, shifted, squash, units_of
from jdbench.trackers.jd.parameters import COLOUR_EVEN, COLOUR_WEIGHT, GATE
from jdbench.trackers.jd.tracklets import LAST_SEEN, MAIN, NONE, STEADY, Record, Records, Vectors
from jdbench.tracks import Ints
from jdbench.utils.jit import jit

NEAREST = 6  # Tracks for each detection.
LAGS = 0, 1, 3, 7, 15, 31  # Of the past detections that are shown.
SPANS = 1, 3, 7, 15  # Over which velocities are measured, in detections.
OFFSET_SCALE = 6

LEAST_REACH, REACH_GROWTH = 0.7, 2.0  # A track reaches so many of its sizes, and more with the root of seconds missed;
NEW_SPEED, NEW_REACH = 20.0, 3.0  # more at this speed, up to this far, while its own is unknown;
STEPS_AHEAD = 2  # and so many of its own steps more.
FAR_REACH_COST, SIMILARITY_GAIN = 0.15, 0.2  # In choosing the nearest.
PRIOR_RANGE = 10  # Of log odds.
SOLID = 0.5  # The least confidence of a detection that hides a track.
SHIFT_IOU = 0.2  # The least, of a track with the detection that measures the scene's shift.

NUMBERS = {  # Each input, scaled to a range of about 1, and how many numbers it is. The weights depend on the order.
    # The scene.
    "rate": 1,
    "usual_confidence": 1,
    "usual_iou": 1,
    "detector_noise": 2,
    "separation": 1,  # Of similarities to a detection's own track from those to another.
    "has_appearance": 1,
    # The detection.
    "confidence": 2,  # As it is, and how near to 1.
    "occlusion": 1,
    "neighbours": 3,
    "truncation": 2,
    "margin": 1,
    "best_iou": 1,  # With a track that the last frame detected: its rival.
    "rival_age": 1,
    "rival_speed": 2,
    # The track. All from here on but the last are 0 in the pair without one.
    "has_track": 1,
    "misses": 2,  # In frames and in seconds.
    "hits": 2,
    "hit_rate": 1,
    "mean_confidence": 1,
    "mean_mahalanobis": 1,
    "variance": 2,
    "last_occlusion": 1,
    "last_margin": 1,
    "predicted_margin": 1,
    "hidden": 1,  # The predicted box's share behind other detections.
    "speed": 2,
    "past_seconds": len(LAGS) - 1,
    "past_confidence": 3,
    # The pair. An offset is the detection's four corners less a box's.
    "is_rival": 1,
    "coexisted": 1,  # The track was detected after the rival's birth, so they are two objects.
    "past_offsets": (len(LAGS), 4),
    "extrapolated_offsets": (len(SPANS), 4),
    "extrapolated_iou": len(SPANS),
    "innovation": 4,
    "place_cost": 1,
    "steady_shift": 2,
    "scene_shift": 2,  # Less what this frame's other tracks have in common.
    "carried_shift": 2,
    "iou": 5,  # With the last detection, and the main, steady, shifted and carried predictions.
    "similarity": 3,  # Between the scene's usual ones, against the track's usual one, and against another's.
    "rival_similarity": 1,  # Of the track's mean embedding to the rival's.
    "prior": 1,  # The hand-weighted odds, which the network corrects.
}
PAIR = np.dtype([(name, np.float32, () if shape == 1 else shape) for name, shape in NUMBERS.items()])
INPUTS = PAIR.itemsize // 4
SCENE_INPUTS, PRIOR = slice(6), INPUTS - 1  # The columns that could identify a video; and the last.


class Pairs(NamedTuple):
    rows: Ints  # Of the tracks, or `NONE`.
    columns: Ints  # Of the detections.
    inputs: Vectors  # (P, INPUTS)


def find_pairs(tracks: Records, detections: Records, similarity: Vectors, scene: Record, appearance: float) -> Pairs:
    """Each track's `similarity` is to the detections and then to the tracks. `appearance` scales it, or is 0."""
    rows, columns = _nearest(tracks, detections, similarity, scene["rate"], appearance)
    inputs = np.zeros(len(rows), PAIR)
    _describe(inputs, rows, columns, tracks, detections, similarity, scene, appearance)
    return Pairs(rows, columns, inputs.view(np.float32).reshape(-1, INPUTS))


@jit
def _nearest(
    tracks: Records, detections: Records, similarity: Vectors, rate: float, appearance: float
) -> tuple[Ints, Ints]:
    costs, nearest = np.empty((len(detections), NEAREST)), np.empty((len(detections), NEAREST), np.int64)
    counts = np.zeros(len(detections), np.int64)
    for row, track in enumerate(tracks):
        main, last, size = four(track.poses[MAIN]), four(track.poses[LAST_SEEN]), units_of(four(track.poses[MAIN]))[0]
        reach = (
            LEAST_REACH + REACH_GROWTH * math.sqrt(track.misses / rate) + min(NEW_SPEED / rate, NEW_REACH) / track.hits
        )
        reach += math.hypot(track.velocities[MAIN, 0], track.velocities[MAIN, 1]) / size / rate * STEPS_AHEAD
        far = FAR_REACH_COST * math.log(reach)
        for column, found in enumerate(detections):
            x, y, height, _ = four(found.pose)
            squared = min((x - main[0]) ** 2 + (y - main[1]) ** 2, (x - last[0]) ** 2 + (y - last[1]) ** 2)
            if squared > (reach * size) ** 2 or track.category != found.category:
                continue
            distance = (math.sqrt(squared) / size + min(abs(height - main[2]), abs(height - last[2]))) / reach
            cost, place = distance + far - SIMILARITY_GAIN * appearance * similarity[row, column], counts[column]
            if distance > 1 or (place == NEAREST and cost >= costs[column, -1]):
                continue
            counts[column], place = min(place + 1, NEAREST), min(place, NEAREST - 1)
            while place and costs[column, place - 1] > cost:
                costs[column, place], nearest[column, place] = costs[column, place - 1], nearest[column, place - 1]
                place -= 1
            costs[column, place], nearest[column, place] = cost, row
    pairs, count = np.empty((2, len(detections) * (NEAREST + 1)), np.int64), 0
    for column in range(len(detections)):
        for place in range(counts[column] + 1):
            pairs[0, count], pairs[1, count] = nearest[column, place - 1] if place else NONE, column
            count += 1
    return pairs[0, :count], pairs[1, :count]


@jit
def _describe(
    inputs: Records,
    rows: Ints,
    columns: Ints,
    tracks: Records,
    detections: Records,
    similarity: Vectors,
    scene: Record,
    appearance: float,
) -> None:
    best_ious, rivals = np.zeros(len(detections)), np.zeros(len(detections), np.int64)
    track_ious, partners = np.zeros(len(tracks)), np.zeros(len(tracks), np.int64)
    for index in range(len(rows)):
        row, column = rows[index], columns[index]
        if row != NONE:
            predicted, box = four(tracks[row].box), four(detections[column].box)
            overlap = iou_of(predicted, box)
            if tracks[row].misses == 1 and overlap > best_ious[column]:
                best_ious[column], rivals[column] = overlap, row
            if overlap > track_ious[row]:
                track_ious[row], partners[row] = overlap, column
    shift, alone = _scene_shift(tracks, detections, track_ious, partners), 0

    for index in range(len(rows)):
        pair, row, column = inputs[index], rows[index], columns[index]
        found, has_rival = detections[column], best_ious[column] > 0
        if row == NONE:
            _describe_scene(pair, scene, appearance)
            _describe_detection(pair, found, scene)
            pair.prior = 2 * found.confidence - 2
            pair.best_iou = 2 * best_ious[column] - 1
            pair.rival_age = math.log1p(tracks[rivals[column]].age / scene.rate * 10) / 2 if has_rival else 0
            for axis in range(2 if has_rival else 0):
                rival = tracks[rivals[column]]
                pair.rival_speed[axis] = squash(rival.velocities[MAIN, axis] / units_of(four(rival.poses[MAIN]))[0])
            alone = index
            continue
        inputs[index] = inputs[alone]
        track = tracks[row]
        _describe_track(pair, track, scene)
        _describe_pair(pair, track, found, shift)
        pair.hidden = 2 * _share_hidden(four(track.box), detections, column)
        pair.is_rival = has_rival and rivals[column] == row
        pair.coexisted = has_rival and track.misses <= tracks[rivals[column]].age
        alike = similarity[row, column]
        unusual = (alike - track.usual_similarity) / similarity_deviation(scene, OWN)
        outstanding = (alike - scene.similarities[OTHER, 0]) / similarity_deviation(scene, OTHER)
        for place, value in enumerate((_between_usual(alike, scene), squash(unusual / 2), squash(outstanding - 1))):
            pair.similarity[place] = appearance * value
        if has_rival and not pair.coexisted and not pair.is_rival:
            like_rival = similarity[row, len(detections) + rivals[column]]
            pair.rival_similarity = appearance * _between_usual(like_rival, scene)
        odds = match_odds(track, found, appearance * COLOUR_WEIGHT * (alike - COLOUR_EVEN), GATE)
        pair.prior = 2 * math.tanh(odds / PRIOR_RANGE)


@jit
def _between_usual(similarity: float, scene: Record) -> float:
    """About 1 for what is usual of a detection and its own track, and -1 for another's."""
    own, other = scene.similarities[OWN, 0], scene.similarities[OTHER, 0]
    return squash(3 * (similarity - (own + other) / 2) / max(own - other, 0.1))


@jit
def _share_hidden(box: Box, detections: Records, column: int) -> float:
    points = 0
    for index in range(len(detections)):
        if index != column and detections[index].confidence > SOLID:
            points |= covered(box, four(detections[index].box))
    return share_of(points)


@jit
def _scene_shift(tracks: Records, detections: Records, ious: Floats, partners: Ints) -> tuple[float, float]:
    """The median of how far steady tracks are from their best detections, which is a jerk of the camera."""
    shifts, count = np.empty((2, len(tracks))), 0
    for row, track in enumerate(tracks):
        if is_steady(track) and ious[row] > SHIFT_IOU:
            for axis in range(2):
                shifts[axis, count] = detections[partners[row]].pose[axis] - track.poses[MAIN, axis]
            count += 1
    return median(shifts[0], count), median(shifts[1], count)


@jit
def _describe_scene(pair: Record, scene: Record, appearance: float) -> None:
    pair.rate = math.log(scene.rate / 15)
    pair.usual_confidence, pair.usual_iou = 5 * (scene.confidence - 0.9), 5 * (scene.iou - 0.8)
    for index in range(2):
        pair.detector_noise[index] = math.log(scene.deviation[2 * index] / USUAL_NOISE[2 * index])
    gap = scene.similarities[OWN, 0] - scene.similarities[OTHER, 0]
    spread = similarity_deviation(scene, OWN) + similarity_deviation(scene, OTHER)
    pair.has_appearance, pair.separation = appearance > 0, squash(gap / spread - 2) if appearance else 0


@jit
def _describe_detection(pair: Record, found: Record, scene: Record) -> None:
    pair.confidence[0], pair.confidence[1] = 3 * found.confidence - 2, math.log(1.02 - found.confidence) / 2 + 1
    pair.occlusion = 2 * found.occlusion
    pair.neighbours[0], pair.neighbours[1], pair.neighbours[2] = 2 * found.iou, 2 * found.duplicate, 2 * found.part
    pair.truncation[0], pair.truncation[1] = found.truncation[0], found.truncation[1]
    pair.margin = math.tanh(margin(four(found.box), scene))


@jit
def _describe_track(pair: Record, track: Record, scene: Record) -> None:
    pair.has_track = 1
    pair.misses[0], pair.misses[1] = math.log(track.misses) / 2, math.log(track.misses / scene.rate) / 2 + 1
    pair.hits[0], pair.hits[1] = 2 / track.hits, math.log(min(track.hits / scene.rate, 5)) / 2
    pair.hit_rate = 2 * track.hits / (track.age - track.misses + 1) - 2
    pair.mean_confidence, pair.mean_mahalanobis = 3 * track.confidence - 2, 2 * track.mahalanobis - 1
    pair.last_occlusion = 2 * track.occlusion
    pair.last_margin = math.tanh(margin(four(track.past[0]), scene))
    pair.predicted_margin = math.tanh(margin(four(track.box), scene))
    size = units_of(four(track.poses[MAIN]))[0]
    for axis in range(2):
        pair.variance[axis] = math.log(track.covariances[0, MAIN, axis]) / 4 + 1
        pair.speed[axis] = squash(track.velocities[MAIN, axis] / size)
    for index, lag in enumerate(LAGS):
        if index:
            pair.past_seconds[index - 1] = squash(2 * (track.past_age[0] - track.past_age[lag]) / scene.rate)
        if index < 3:
            pair.past_confidence[index] = 3 * track.past_confidence[lag] - 2


@jit
def _describe_pair(pair: Record, track: Record, found: Record, shift: tuple[float, float]) -> None:
    box, last, main, steady = four(found.box), four(track.past[0]), four(track.box), box_of(four(track.poses[STEADY]))
    across, down = (box[2] - box[0] + last[2] - last[0]) / 2, (box[3] - box[1] + last[3] - last[1]) / 2
    scales = OFFSET_SCALE / across, 2 * OFFSET_SCALE / down
    for index, lag in enumerate(LAGS):
        past = four(track.past[lag])
        for corner in range(4):
            pair.past_offsets[index, corner] = squash((box[corner] - past[corner]) * scales[corner % 2])
    for index, span in enumerate(SPANS):
        past, steps = four(track.past[span]), track.misses / max(track.past_age[0] - track.past_age[span], 1.0)
        x, y = (last[0] + last[2] - past[0] - past[2]) / 2, (last[1] + last[3] - past[1] - past[3]) / 2
        pair.extrapolated_iou[index] = 2 * iou_of(box, shifted(last, x * steps, y * steps)) - 1
        for corner in range(4):
            expected = last[corner] + (last[corner] - past[corner]) * steps
            pair.extrapolated_offsets[index, corner] = squash((box[corner] - expected) * scales[corner % 2])
    for axis, unit in enumerate(units_of(four(track.poses[MAIN]))):
        deviation = unit * math.sqrt(track.covariances[0, MAIN, axis] + found.noise[axis])
        pair.innovation[axis] = squash((found.pose[axis] - track.poses[MAIN, axis]) / deviation)
    pair.place_cost = squash(place_cost(track, MAIN, four(found.pose), four(found.noise)) / 3 - 1)
    carried = track.carried[0] + shift[0], track.carried[1] + shift[1]
    for axis in range(2):
        away = found.pose[axis] - track.poses[MAIN, axis]
        pair.steady_shift[axis] = squash((found.pose[axis] - track.poses[STEADY, axis]) * scales[axis])
        pair.scene_shift[axis] = squash((away - shift[axis]) * scales[axis])
        pair.carried_shift[axis] = squash((away - carried[axis]) * scales[axis])
    for index, other in enumerate((last, main, steady, shifted(main, *shift), shifted(main, *carried))):
        pair.iou[index] = 2 * iou_of(box, other) - 1
