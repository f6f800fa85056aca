"""MOTChallenge's protocol: one pass over a video, on a detector's boxes."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from jdbench.data.dataset import Sequence
from jdbench.data.frames import Frames
from jdbench.errors import TrackerError
from jdbench.formats import bdd100k, kitti, mot
from jdbench.formats.labels import with_classes
from jdbench.metrics import MULTI_OBJECT, metrics_of
from jdbench.metrics.classes import PEDESTRIAN
from jdbench.metrics.rules import RULES, with_official_classes
from jdbench.protocols.base import Exported, Protocol, Start
from jdbench.protocols.evaluator import Evaluator, Scoring
from jdbench.protocols.stepper import Interface, Stepper
from jdbench.protocols.video_evaluator import VideoEvaluator
from jdbench.tracks import NO_CLASS, NO_ID, Results, Status, Tracks


class Mot(Protocol):
    name = "mot"
    title = kind = "multi-object"
    interfaces = Interface.ONLINE, Interface.OFFLINE
    default_tracker = "jd-plus"
    metrics = metrics_of(MULTI_OBJECT)
    ranked_by = "hota", "mota"
    uses_detections = has_events = True
    scoring_threads = 8

    def evaluator(self, sequence: Sequence, scoring: Scoring) -> Evaluator:
        return VideoEvaluator(sequence, scoring)

    def starts(self, evaluator: Evaluator, frames: Frames) -> list[Start]:
        return [Start(evaluator.sequence.name, 1, frames.count)]

    def track(self, stepper: Stepper, starts: Mapping[str, list[Start]], detections: Tracks) -> dict[str, Results]:
        [start] = starts[self.name]
        return {self.name: {start.name: link(stepper, detections)}}

    def export(self, folder: Path, name: str, result: Tracks, facts: Exported) -> None:
        (folder := folder / "data").mkdir(exist_ok=True)
        if (rules := RULES[facts.rules]).classes:
            result = with_official_classes(result, rules, facts.classes)
        if rules.name == "kitti":
            kitti.write(folder / f"{name}.txt", result)
        elif rules.name == "bdd100k":
            bdd100k.write(folder / f"{name}.json", result, facts.frames)
        elif rules.numbers:
            mot.write(folder / f"{name}.txt", with_classes(result, rules.numbers).replace(status=0), "result")
        else:  # TrackEval refuses a result with a class above 1.
            result = result.replace(category=NO_CLASS) if (result.category > PEDESTRIAN).any() else result
            mot.write(folder / f"{name}.txt", result, "result")


def link(stepper: Stepper, detections: Tracks) -> Tracks:
    """The tracks of a whole video."""
    count = stepper.frames.count
    if stepper.interface is Interface.OFFLINE:
        takes_frames = "frames" in inspect.signature(stepper.tracker.link).parameters
        frames = [map(stepper.playhead.frame, range(1, count + 1))] * takes_frames
        result = _checked(stepper.call("link", count, detections, *frames), None)
        if len(result) and (result.frame.min() < 1 or result.frame.max() > count):
            raise TrackerError(f"link returned boxes outside frames 1 to {count}")
    else:
        result = Tracks.concat(
            _checked(stepper.call("update", 1, stepper.playhead.frame(number), found), number)
            for number, found in enumerate(detections.by_frame(count), 1)
        )
    return result.replace(class_names=result.class_names or detections.class_names, visibility=np.nan)


def _checked(answer: Any, frame: int | None) -> Tracks:
    """A copy of the reported rows, since the tracker may go on to change its arrays."""
    if not isinstance(answer, Tracks):
        raise TrackerError(f"frame {frame or 1}: expected jdbench.Tracks, and got {type(answer).__name__}")
    tracks = answer[answer.status != Status.INVISIBLE]
    if frame and (elsewhen := (tracks.frame != frame) & (tracks.frame != 1)).any():  # 1 is `Tracks`' default.
        remedy = "leave out `frame` if they are this frame's, or write an offline tracker with `link`"
        raise TrackerError(f"frame {frame}: update returned rows for frame {tracks.frame[elsewhen][0]}; {remedy}")
    tracks = tracks.replace(frame=frame or tracks.frame)
    faults = {
        "a box is NaN or infinite": ~np.isfinite(tracks.box).all(1),
        "a box has no id": tracks.id == NO_ID,
        "a status is not a jdbench.Status": (tracks.status < 0) | (tracks.status > Status.INVISIBLE),
    }
    for fault, rows in faults.items():
        if rows.any():
            raise TrackerError(f"frame {tracks.frame[rows][0]}: {fault}")
    if repeat := tracks.find_repeat():
        raise TrackerError(f"frame {tracks.frame[repeat[0]]}: id {tracks.id[repeat[0]]} appears twice")
    return tracks
