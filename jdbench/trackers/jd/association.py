"""Association: which detection is which track, which starts one, and which new track is a lost one come back.

This one is weighted by hand. Costs are log odds.
"""

import math

import numpy as np
from scipy.optimize import linear_sum_assignment

from jdbench.boxes import Floats
from jdbench.trackers.jd.calibration import USUAL_NOISE
from jdbench.trackers.jd.corners import Pose, area_of, four, shared, units_of
from jdbench.trackers.jd.motion import DEGREES
from jdbench.trackers.jd.parameters import Parameters
from jdbench.trackers.jd.tracklets import CONFIRMED, LAST_SEEN, MAIN, NONE, Record, Records, Vectors
from jdbench.tracks import NO_ID, Ints, Mask
from jdbench.utils.jit import jit

CONFIDENT = 0.85  # A detection that starts a track.
LOW_CONFIDENCE_COST = 1.5
NEW_TRACK_COST = 4  # Over its hits.
MISS_COST = 0.3  # Times the log of its misses.
VARIANCE_COST = 0.4  # Times the log determinant of its covariance.
VEHICLE_COST = 3.0  # Of any one place around a vehicle.
REIDENTIFY_WEIGHT = 1.3  # Of appearance, over its weight in a match.
YOUNG_SECONDS = 1.0


class Association:
    is_learned = False

    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self._weights = float(parameters.gate), float(parameters.colour_weight), float(parameters.colour_even)

    def match(self, tracks: Records, detections: Records, similarity: Vectors, scene: Record) -> tuple[Ints, Ints]:
        """Pairs of a track and its detection, given their cosine similarities (N, M)."""
        return assign(_match_odds(tracks, detections, similarity, *self._weights))

    def births(self, detections: Records) -> Mask:
        """Those that start a track if they match none."""
        confident = self._parameters.confident
        return detections["confidence"] >= (CONFIDENT if confident is None else confident)

    def candidates(self, tracks: Records, scene: Record) -> tuple[Ints, Ints]:
        """The lost tracks and the young ones, for `reidentify`."""
        return _lost_and_young(tracks, scene)

    def reidentify(self, tracks: Records, lost: Ints, young: Ints, similarity: Vectors) -> tuple[Ints, Ints]:
        """Pairs of a lost track and one born since, which went on, stayed, or came out of a vehicle."""
        old, new = assign(_return_odds(tracks, lost, young, similarity, *self._weights))
        return lost[old], young[new]


def assign(odds: Floats) -> tuple[Ints, Ints]:
    """The Hungarian method: the rows and columns of the pairs with the largest total, of those above 0."""
    rows, columns = linear_sum_assignment(np.maximum(odds, 0), maximize=True)
    kept = odds[rows, columns] > 0
    return rows[kept], columns[kept]


@jit
def place_cost(track: Record, filter: int, pose: Pose, noise: Pose) -> float:
    """Of the track, by one of its filters, being at this pose, under Student's t."""
    distance, determinant = 0.0, 1.0
    for axis, unit in enumerate(units_of(four(track.poses[MAIN]))):
        variance = track.covariances[0, MAIN, axis] + max(noise[axis], USUAL_NOISE[axis] ** 2 / 2)
        distance += ((pose[axis] - track.poses[filter, axis]) / unit) ** 2 / variance
        determinant *= variance / USUAL_NOISE[axis] ** 2
    return (DEGREES + 4) / 2 * math.log1p(distance / DEGREES) + VARIANCE_COST * math.log(determinant)


@jit
def match_odds(track: Record, found: Record, appearance: float, gate: float) -> float:
    """`appearance` is the odds that the detection would have by its looks alone, if nothing hid it."""
    cost = NEW_TRACK_COST / track.hits + MISS_COST * math.log(track.misses)
    cost += place_cost(track, MAIN, four(found.pose), four(found.noise)) + LOW_CONFIDENCE_COST * (1 - found.confidence)
    return gate - cost + appearance * (1 - found.occlusion / 2)


@jit
def _match_odds(
    tracks: Records, detections: Records, similarity: Vectors, gate: float, weight: float, even: float
) -> Floats:
    odds = np.zeros((len(tracks), len(detections)))
    for row, track in enumerate(tracks):
        for column, found in enumerate(detections):
            if track.category == found.category:
                odds[row, column] = match_odds(track, found, weight * (similarity[row, column] - even), gate)
    return odds


@jit
def _lost_and_young(tracks: Records, scene: Record) -> tuple[Ints, Ints]:
    rows = np.empty((2, len(tracks)), np.int64)
    lost = young = 0
    for row, track in enumerate(tracks):
        if track.misses == 1:
            _note_vehicle(track, tracks)
        elif track.misses > 1 and track.id != NO_ID:
            rows[0, lost] = row
            lost += 1
        elif track.misses == 0 and track.age < max(CONFIRMED, YOUNG_SECONDS * scene.rate):
            rows[1, young] = row
            young += 1
    return rows[0, :lost], rows[1, :young]


@jit
def _note_vehicle(track: Record, tracks: Records) -> None:
    """Whoever is upright and vanishes at something twice their size, and wide or of another class, may be inside it."""
    box, most, track.vehicle = four(track.box), 0.0, NONE
    for other in tracks:
        is_vehicle = other.category != track.category or other.poses[MAIN, 3] > 0 > track.poses[MAIN, 3]
        if is_vehicle and area_of(four(other.box)) > 2 * area_of(box) and shared(box, four(other.box)) > most:
            most, track.vehicle = shared(box, four(other.box)), other.serial


@jit
def _return_odds(
    tracks: Records,
    lost: Ints,
    young: Ints,
    similarity: Vectors,
    gate: float,
    weight: float,
    even: float,
) -> Floats:
    odds, noise = np.zeros((len(lost), len(young))), np.empty(4)
    for row in range(len(lost)):
        old, vehicle = tracks[lost[row]], (0.0, 0.0, 0.0, 0.0)
        for other in tracks:
            vehicle = four(other.box) if other.serial == old.vehicle else vehicle
        for column in range(len(young)):
            new = tracks[young[column]]
            has_ridden = shared(vehicle, four(new.box)) > 0
            if old.misses <= new.age or old.category != new.category:
                continue
            for axis in range(4):
                noise[axis] = new.covariances[0, MAIN, axis] + USUAL_NOISE[axis] ** 2
            pose = four(new.poses[MAIN])
            cost = min(place_cost(old, MAIN, pose, four(noise)), place_cost(old, LAST_SEEN, pose, four(noise)))
            cost = (VEHICLE_COST if has_ridden else cost) + MISS_COST * math.log(old.misses)
            odds[row, column] = gate - cost + REIDENTIFY_WEIGHT * weight * (similarity[row, column] - even)
    return odds
