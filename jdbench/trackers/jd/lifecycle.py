"""A track's birth, its correction by a detection, and its end."""

import math

import numpy as np

from jdbench.trackers.jd.corners import box_of, four, pose_of, share_in_view, store
from jdbench.trackers.jd.motion import correct_filters, start_filters, untruncated
from jdbench.trackers.jd.tracklets import (
    CONFIRMED,
    INVISIBLE,
    LAST_SEEN,
    MAIN,
    NONE,
    PAST,
    Record,
    Records,
    Vectors,
)
from jdbench.tracks import NO_ID, Ints, Mask
from jdbench.utils.jit import jit

IN_VIEW = 0.2  # A track with less of itself in the image has left.
LEAVING_SECONDS = 1.5
MISSES_PER_HIT = 5  # That a track may have before it is forgotten.
FLOW_SECONDS = 0.4  # That a track's mean of the scene's flow lasts.


@jit
def start(tracks: Records, detections: Records, columns: Ints, first_serial: int, scene: Record) -> None:
    """Fill in blank tracks, one from each of these detections."""
    for row in range(len(tracks)):
        track, found = tracks[row], detections[columns[row]]
        track.serial, track.id, track.category, track.status = first_serial + row, NO_ID, found.category, INVISIBLE
        track.vehicle, track.crop, track.detection = NONE, NONE, columns[row]
        track.mahalanobis, track.aspect, track.usual_similarity = 1, found.pose[3], scene.similarities[0, 0]
        track.rival_odds = found.odds
        start_filters(track, found)
        for place in range(PAST):
            store(track.past[place], four(found.box))
            track.past_confidence[place] = found.confidence
        _remember(track, found, scene)


@jit
def assign_detections(tracks: Records, detections: Records, rows: Ints, columns: Ints, upright: bool) -> None:
    """Note each track's detection. One that a side of the image truncates is taken for as large as its track.

    So is one that the top or bottom does, if objects stay `upright`.
    """
    for track in tracks:
        track.detection, track.similarity, track.new_objectness = NONE, 0, 0
    for index in range(len(rows)):
        track, found = tracks[rows[index]], detections[columns[index]]
        track.detection = columns[index]
        truncation = found.truncation[0], found.truncation[1] * upright
        store(found.pose, pose_of(untruncated(four(found.box), truncation, four(track.poses[MAIN]))))


@jit
def correct(tracks: Records, detections: Records, similarity: Vectors, scene: Record, coasts: bool) -> None:
    """Take in each track's detection, if it has one."""
    for row in range(len(tracks)):
        track = tracks[row]
        if track.detection == NONE:
            for axis in range(2):
                track.carried[axis] += (scene.flow[axis] - track.flow[axis]) / scene.rate
            continue
        found = detections[track.detection]
        mahalanobis = correct_filters(track, found)
        if not coasts:  # A filter that does not move would trail behind.
            store(track.poses[MAIN], four(found.pose))
        store(track.box, box_of(four(track.poses[MAIN])))
        _remember(track, found, scene)
        rate, track.similarity = learning_rate(track, scene), similarity[row, track.detection]
        track.mahalanobis += rate * (math.log1p(mahalanobis) - track.mahalanobis)
        track.usual_similarity += rate * (track.similarity - track.usual_similarity)


@jit
def learning_rate(track: Record, scene: Record) -> float:
    """Running means last about a second."""
    return max(1 / track.hits, min(1.0, 1 / scene.rate))


@jit
def _remember(track: Record, found: Record, scene: Record) -> None:
    track.hits += 1
    track.misses = 0
    for place in range(PAST - 1, 0, -1):
        store(track.past[place], four(track.past[place - 1]))
        track.past_age[place] = track.past_age[place - 1]
        track.past_confidence[place] = track.past_confidence[place - 1]
    store(track.past[0], four(found.box))
    track.past_age[0], track.past_confidence[0] = track.age, found.confidence
    track.occlusion, track.new_objectness = found.occlusion, found.objectness
    rate = learning_rate(track, scene)
    track.confidence += rate * (found.confidence - track.confidence)
    track.objectness += rate * (found.objectness - track.objectness)
    if not (found.truncation[0] or found.truncation[1]):
        track.aspect += rate * (found.pose[3] - track.aspect)
    for axis in range(2):
        track.truncation[axis], track.carried[axis] = found.truncation[axis], 0
        track.flow[axis] += min(1.0, max(1 / track.hits, 1 / (FLOW_SECONDS * scene.rate))) * (
            scene.flow[axis] - track.flow[axis]
        )


@jit
def mark_kept(kept: Mask, tracks: Records, scene: Record, memory: float) -> int:
    """Drop who left the image, and who is missed for too long: the less often detected, the sooner. Counts the rest."""
    count = 0
    for row in range(len(tracks)):
        track = tracks[row]
        has_left = share_in_view(box_of(four(track.poses[LAST_SEEN])), scene) <= IN_VIEW
        if track.misses < LEAVING_SECONDS * scene.rate:
            has_left |= share_in_view(four(track.box), scene) <= IN_VIEW
        limit = 1 if track.hits < CONFIRMED else min(memory * scene.rate, MISSES_PER_HIT * track.hits)
        kept[row] = not has_left and track.misses <= limit
        count += kept[row]
    return count


@jit
def in_reach(tracks: Records, scene: Record, horizon: int) -> Ints:
    """The rows that are in the image, and missed for at most `horizon` frames."""
    rows, count = np.empty(len(tracks), np.int64), 0
    for row, track in enumerate(tracks):
        if track.misses <= horizon and share_in_view(four(track.box), scene) > IN_VIEW:
            rows[count] = row
            count += 1
    return rows[:count]
