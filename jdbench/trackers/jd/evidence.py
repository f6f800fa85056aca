"""What the policies are shown of each track that might be reported."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from jdbench.boxes import Floats
from jdbench.trackers.jd.calibration import USUAL_MISS_RATE, USUAL_NOISE
from jdbench.trackers.jd.corners import (
    area_of,
    covered,
    four,
    iou_of,
    margin,
    pose_of,
    share_in_view,
    share_of,
    shared,
    squash,
    store,
    units_of,
)
from jdbench.trackers.jd.motion import untruncated
from jdbench.trackers.jd.tracklets import (
    AGILE,
    CONFIRMED,
    FILTERS,
    HISTORY,
    INVISIBLE,
    MAIN,
    NONE,
    OCCLUDED,
    STEADY,
    VISIBLE,
    Record,
    Records,
    Statuses,
    Vectors,
)
from jdbench.tracks import NO_ID, OCCLUDED_BELOW, Ints, Mask
from jdbench.utils.jit import jit

GRAZED, BEHIND = 0.1, 0.3  # A track with less of itself occluded is behind none, and with more is behind another.
WHOLLY_IN_VIEW = 0.9
CUES = 7
OCCLUDER, CARRIED, WHOLE, FILTERED = range(FILTERS - 1, CUES)  # The cues after those of the other filters.
CUE_SCALE = 4
ODDS_SCALE = 4
SMALL = 12  # Of such boxes make the image's height.

NUMBERS = {  # Each is scaled to a range of about 1, and is the same in a mirror. The weights depend on the order.
    **dict.fromkeys(("detected", "confidence", "mean_confidence", "crop_similarity", "similarity"), ()),
    **dict.fromkeys(("frames_missed", "seconds_missed", "newness", "seconds_detected", "hit_rate"), ()),
    "mean_mahalanobis": (),
    "variance": 2,
    **dict.fromkeys(("behind", "overlapped", "largest_iou", "out_of_view", "occluded", "rule", "camera_moving"), ()),
    "first_cues": (CARRIED, 4),
    "velocity": 4,
    "other_cues": (CUES - CARRIED, 4),
    **dict.fromkeys(("odds", "rival_odds", "objectness", "mean_objectness", "has_id"), ()),
    **dict.fromkeys(("last_confidence", "last_occlusion", "truncated", "margin", "height", "narrowing"), ()),
    **dict.fromkeys(("has_pixels", "rate", "usual_confidence", "usual_iou"), ()),
    **dict.fromkeys(("miss_rate", "usual_overlap"), ()),
    "detector_noise": 4,
    "lag": 4,  # The steady filter's error over the agile one's: high where objects swerve, low where boxes jitter.
}
FACTS = np.dtype([(name, np.float32, shape) for name, shape in NUMBERS.items()])
EVIDENCE = FACTS.itemsize // 4


@dataclass
class State:
    """The tracks that are candidates for being reported in one frame, as columns."""

    serial: Ints
    detection: Ints  # Its row in the frame, or `NONE`.
    pose: Floats  # Proposed by motion, and corrected by a detection if there is one. Diffusions start here.
    hidden: Mask  # Undetected, and behind another.
    clear: Mask  # Detected, in view, and behind none.
    status: Statuses  # In the last frame.
    rule: Statuses  # What the heuristic would jump to.
    embedding: Vectors  # The policies' own, of the crop; zeros where none was taken.
    cropped_at: Vectors  # The move from the pose to that crop.
    cues: Vectors  # (N, CUES, 4): moves to the other filters, to the occluder, with the scene, and to the whole box.
    evidence: Vectors  # (N, EVIDENCE)
    jumps: Vectors
    moves: Vectors

    def __len__(self) -> int:
        return len(self.serial)

    def __getitem__(self, rows: slice | NDArray[Any]) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    @classmethod
    def concat(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


SHOWN = np.dtype(
    [
        *((name, int) for name in ("serial", "detection", "crop")),
        ("pose", float, 4),
        *((name, bool) for name in ("hidden", "clear")),
        *((name, np.int8) for name in ("status", "rule")),
        ("cropped_at", np.float32, 4),
        ("cues", np.float32, (CUES, 4)),
        *((name, np.float32, HISTORY) for name in ("jumps", "moves")),
    ],
    align=True,
)


def observe(tracks: Records, rows: Ints, crops: Vectors, scene: Record, patience: int, alone: bool = False) -> State:
    """The state of these rows. The last of `crops` is zeros. If the tracks are `alone`, none occludes another."""
    shown, facts = np.zeros(len(rows), SHOWN), np.zeros(len(rows), FACTS)
    _observe(shown, facts, tracks, rows, scene, patience, alone)
    columns = {name: shown[name] for name in SHOWN.names or ()}
    embedding = crops.take(columns.pop("crop"), axis=0)
    return State(**columns, embedding=embedding, evidence=facts.view(np.float32).reshape(-1, EVIDENCE))


@jit
def _observe(
    states: Records, evidence: Records, tracks: Records, rows: Ints, scene: Record, patience: int, alone: bool
) -> None:
    solid, count = np.empty(len(rows), np.int64), 0
    for row in rows:
        if tracks[row].hits >= CONFIRMED and tracks[row].misses <= 1 and not alone:
            solid[count] = row
            count += 1
    for index in range(len(rows)):
        state, facts, track = states[index], evidence[index], tracks[rows[index]]
        state.serial, state.detection, state.crop, state.status = (
            track.serial,
            track.detection,
            track.crop,
            track.status,
        )
        for place in range(HISTORY):
            state.jumps[place], state.moves[place] = track.jumps[place], track.moves[place]
        is_raw = scene.starts_at_detection and track.misses == 0
        store(state.pose, pose_of(four(track.past[0])) if is_raw else four(track.poses[MAIN]))
        _look_around(state, facts, track, tracks, solid[:count])
        _note_cues(state, facts, track)
        _note_history(facts, track, scene)

        behind, inside, detected = facts.behind / 2, share_in_view(four(track.box), scene), track.misses == 0
        occluded = (1 - behind) * inside < OCCLUDED_BELOW
        shown = track.hits >= CONFIRMED and (detected or inside > WHOLLY_IN_VIEW)
        shown &= track.misses <= min(track.hits, patience)
        state.rule = INVISIBLE if not shown else OCCLUDED if occluded or track.misses > 1 else VISIBLE
        state.hidden = not detected and behind > BEHIND
        state.clear = detected and behind < GRAZED and inside > WHOLLY_IN_VIEW
        facts.out_of_view, facts.occluded, facts.rule = 3 * (1 - inside), occluded, shown


@jit
def _look_around(state: Record, facts: Record, track: Record, tracks: Records, solid: Ints) -> None:
    """Who overlaps it. The occluder's cue is the move to those in front, each by its share."""
    box, pose, units = four(track.box), four(state.pose), units_of(four(state.pose))
    behind = overlapped = 0
    pulls = 0.0
    for row in solid:
        other = tracks[row]
        common = shared(box, four(other.box))
        if other.serial == track.serial or not common:
            continue
        points = covered(box, four(other.box))
        overlapped |= points
        facts.largest_iou = max(facts.largest_iou, 2 * iou_of(box, four(other.box)))
        if other.box[3] > box[3]:
            behind |= points
            pulls += common / area_of(box)
            for axis in range(4):
                state.cues[OCCLUDER, axis] += common / area_of(box) * (other.poses[MAIN, axis] - pose[axis])
    for axis in range(4):
        state.cues[OCCLUDER, axis] /= max(pulls, 1.0) * units[axis]
    facts.behind, facts.overlapped = 2 * share_of(behind), 2 * share_of(overlapped)


@jit
def _note_cues(state: Record, facts: Record, track: Record) -> None:
    pose, units = four(state.pose), units_of(four(state.pose))
    last = pose_of(four(track.past[0]))
    usual = 0.0, 0.0, max(last[2], last[2] + last[3] - track.aspect), track.aspect
    whole = pose_of(untruncated(four(track.past[0]), (track.truncation[0], track.truncation[1]), usual))
    for axis in range(4):
        state.cues[FILTERED, axis] = (track.poses[MAIN, axis] - pose[axis]) / units[axis]
        for filter in range(1, FILTERS):
            state.cues[filter - 1, axis] = (track.poses[filter, axis] - pose[axis]) / units[axis]
        state.cues[CARRIED, axis] = track.carried[axis] / units[axis] if axis < 2 else 0
        state.cues[WHOLE, axis] = (whole[axis] - last[axis]) / units[axis]
        state.cropped_at[axis] = (track.crop_pose[axis] - pose[axis]) / units[axis] if track.crop != NONE else 0
        ahead = 1.0 if axis else np.sign(track.velocities[MAIN, 0])
        facts.velocity[axis] = math.tanh(ahead * track.velocities[MAIN, axis] / units[axis])
        for cue in range(CUES):
            shown = facts.first_cues[cue] if cue < CARRIED else facts.other_cues[cue - CARRIED]
            shown[axis] = math.tanh(ahead * CUE_SCALE * state.cues[cue, axis])
    facts.narrowing = squash(CUE_SCALE * (last[3] - track.aspect))


@jit
def _note_history(facts: Record, track: Record, scene: Record) -> None:
    facts.detected, facts.last_confidence = track.misses == 0, 3 * track.past_confidence[0] - 2
    facts.confidence = facts.detected * track.past_confidence[0]
    facts.mean_confidence = math.log(1.01 - track.confidence) / 2
    facts.crop_similarity, facts.similarity = 2 * track.crop_similarity, 2 * track.similarity
    facts.frames_missed, facts.seconds_missed = math.log(track.misses + 1) / 2, track.misses / scene.rate
    facts.newness, facts.seconds_detected = 1 / track.hits, math.log(min(track.hits / scene.rate, 4)) / 2
    facts.hit_rate, facts.mean_mahalanobis = track.hits / (track.age + 1), 2 * track.mahalanobis
    facts.odds, facts.rival_odds = math.tanh(track.odds / ODDS_SCALE), math.tanh(track.rival_odds / ODDS_SCALE)
    facts.objectness, facts.mean_objectness = track.new_objectness / ODDS_SCALE, track.objectness / ODDS_SCALE
    facts.has_id = track.id != NO_ID
    facts.last_occlusion, facts.truncated = 2 * track.occlusion, abs(track.truncation[0]) + abs(track.truncation[1])
    facts.margin = math.tanh(2 * margin(four(track.box), scene))
    facts.height = math.tanh((track.poses[MAIN, 2] - math.log(scene.height / SMALL)) / 2)
    facts.camera_moving, facts.has_pixels, facts.rate = scene.camera_moving, scene.has_pixels, math.log(scene.rate / 15)
    facts.usual_confidence, facts.usual_iou = 5 * (scene.confidence - 0.9), 5 * (scene.iou - 0.8)
    for axis in range(2):
        facts.variance[axis] = math.log(track.covariances[0, MAIN, axis]) / 4
    facts.miss_rate, facts.usual_overlap = math.log(scene.miss_rate / USUAL_MISS_RATE + 0.1) / 2, 5 * scene.overlap - 1
    for axis in range(4):
        facts.detector_noise[axis] = math.log(scene.deviation[axis] / USUAL_NOISE[axis])
        facts.lag[axis] = 2 * math.log((scene.errors[STEADY, axis] + 1e-3) / (scene.errors[AGILE, axis] + 1e-3))
