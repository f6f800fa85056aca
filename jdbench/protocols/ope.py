"""OTB's one-pass evaluation: each target is followed from its first box. SRE and TRE differ only in their starts."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from jdbench.boxes import Floats, as_floats
from jdbench.data.dataset import Sequence, Target
from jdbench.data.frames import Frames
from jdbench.data.layouts.otb import index, name_key
from jdbench.errors import TrackerError
from jdbench.formats import matlab, otb, vot
from jdbench.metrics import SINGLE_OBJECT, metrics_of
from jdbench.metrics.single import hold_last_box, runs_of, valid_gt
from jdbench.metrics.single_rules import PLAIN, RULES
from jdbench.protocols.base import Exported, Protocol, Start
from jdbench.protocols.evaluator import Evaluator, Scoring
from jdbench.protocols.stepper import Interface, Stepper
from jdbench.protocols.target_evaluator import TargetEvaluator
from jdbench.tracks import Ints, Results, Status, Tracks

KEPT_BYTES = 1 << 30  # Of decoded frames. The rest of a longer video is decoded again for each run that takes a turn.


class Ope(Protocol):
    name = "ope"
    title = "one pass (OPE)"
    kind = batch = "single-object"
    interfaces = Interface.BATCHED, Interface.PLAIN
    default_tracker = "aup"
    metrics = metrics_of(SINGLE_OBJECT)
    mixes_videos = True
    ranked_by = ("auc",)
    run_names: ClassVar[tuple[str, ...]] = ()  # As the toolkit's files have them.

    def ranking(self, rules: str) -> tuple[str, ...]:
        return RULES.get(rules, PLAIN).ranked_by + self.ranked_by

    def start_frames(self, target: Target) -> Ints:
        """The first frame of each run. A target without any is left out."""
        return allowed_starts(target)[:1]

    def start_boxes(self, target: Target, frames: Frames) -> Floats:
        return target.gt.box[np.searchsorted(target.gt.frame, self.start_frames(target))]

    def evaluator(self, sequence: Sequence, scoring: Scoring) -> Evaluator:
        return TargetEvaluator(sequence, scoring, self.start_frames)

    def starts(self, evaluator: Evaluator, frames: Frames) -> list[Start]:
        assert isinstance(evaluator, TargetEvaluator)
        return [start for target in evaluator.targets.values() for start in self.starts_of(target, frames)]

    def starts_of(self, target: Target, frames: Frames) -> list[Start]:
        """A target that is labelled in frame 1 only runs to the end of the video."""
        last = int(target.gt.frame[-1]) if target.gt.frame[-1] > 1 else frames.count
        pairs = zip(self.start_frames(target).tolist(), self.start_boxes(target, frames).tolist(), strict=True)
        return [Start(target.name, first, last, tuple(box)) for first, box in pairs]

    def track(self, stepper: Stepper, starts: Mapping[str, list[Start]], detections: Tracks) -> dict[str, Results]:
        return self.track_together(stepper, [starts])[0]

    def track_together(self, stepper: Stepper, videos: list[Mapping[str, list[Start]]]) -> list[dict[str, Results]]:
        named = ((video, start) for video, starts in enumerate(videos) for some in starts.values() for start in some)
        distinct = list(dict.fromkeys(named))  # OPE is TRE's first run.
        # Instances of a plain class may share a model or a random generator, so their runs take turns.
        batches = [[one] for one in distinct] if stepper.interface is Interface.PLAIN else [distinct]
        stepper.playhead.room = KEPT_BYTES * (len(batches) > 1)
        runs = (follow(stepper, [start for _, start in batch], [video for video, _ in batch]) for batch in batches)
        boxes = dict(zip(distinct, chain.from_iterable(runs), strict=True))
        return [
            {protocol: _by_target(some, [boxes[video, start] for start in some]) for protocol, some in starts.items()}
            for video, starts in enumerate(videos)
        ]

    def export(self, folder: Path, name: str, result: Tracks, facts: Exported) -> None:
        """The toolkit's .mat and, of one run, the text that got-10k and pysot read. Those fill in no lost frame."""
        rules, runs, known = RULES[facts.rules], runs_of(result), index().get(name_key(name))
        held = [run.replace(box=hold_last_box(run.box, empty=rules.holds_empty)) for run in runs]
        if rules.name in ("got10k", "vot") and self.name == Ope.name:
            (folder := folder / name).mkdir()
            for number, path in enumerate(folder / f"{name}_{n:03}.txt" for n in range(1, len(runs) + 1)):
                vot.write(path, runs[number]) if rules.name == "vot" else otb.write(path, held[number], rules.origin)
            if facts.fps and rules.name == "got10k":
                (folder / f"{name}_time.txt").write_text(f"{1 / facts.fps:.8f}\n" * len(runs[0]))
            return
        if rules.origin or len(runs) > 1:
            first_image = known.first_image if known else 1
            matlab.write(folder / f"{name}_{folder.name}.mat", result, first_image, self.run_names, rules.origin)
        if len(runs) == 1 and known and rules.name == "otb":
            from_first = held[0][(np.arange(held[0].frame[-1]) + 1 - held[0].frame[0]).clip(0)]  # Tiger1 starts at 6.
            for spelling in {name, known.got10k_name}:
                otb.write(folder / f"{spelling}.txt", from_first)
        elif len(runs) == 1:
            otb.write(folder / f"{name}.txt", held[0], rules.origin)


def allowed_starts(target: Target) -> Ints:
    """The frames in which a run may start."""
    frames = target.gt.frame[valid_gt(target.gt, RULES[target.rules])]
    for first, last in target.barred_starts:
        frames = frames[(frames < first) | (frames > last)]
    return frames


def follow(stepper: Stepper, starts: list[Start], videos: list[int] | None = None) -> list[Floats]:
    """Each run's boxes and confidences (frames, 5), from its first frame to its last. All share one batch.

    `videos` says which of the stepper's each run is in, if it has several.
    """
    if not starts:
        return []
    first, last = np.array([(start.first, start.last) for start in starts]).T
    ends = np.cumsum(last - first + 1)
    frame_zero = ends - 1 - last  # Where each run's frame 0 would be in `boxes`.
    boxes = np.full((ends[-1], 5), np.nan)
    boxes[frame_zero + first, :4] = [start.box for start in starts]
    video, ending = np.array(videos or [0] * len(starts)), set(last.tolist())
    starting: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))  # By frame, then video.
    for run in np.flatnonzero(last > first).tolist():
        starting[first[run]][video[run]].append(run)
    running = np.empty(0, np.int64)
    for number in range(first.min(), last.max() + 1):
        frames = [playhead.frame(number) for playhead in stepper.playheads]
        if len(running):
            given = [frames[own] for own in video[running]] if len(frames) > 1 else frames[0]
            answer = stepper.call("step", len(running), given)
            found = _checked_boxes(answer, len(running), number)
            boxes[frame_zero[running] + number, : found.shape[1]] = found
            if number in ending and not (going_on := last[running] > number).all():
                stepper.tracker.keep(going_on)
                running = running[going_on]
        for own, new in starting.pop(number, {}).items():
            stepper.call("add", len(new), frames[own], boxes[frame_zero[new] + number, :4])
            running = np.append(running, new)
    return np.split(boxes, ends[:-1])


def _checked_boxes(answer: Any, count: int, frame: int) -> Floats:
    boxes = as_floats(answer)
    if boxes.shape not in ((count, 4), (count, 5)):
        raise TrackerError(f"frame {frame}: expected {count} boxes of x, y, w, h, and got shape {boxes.shape}")
    if (
        not np.isfinite(only := boxes[:, :4]).all()
        and (wrong := ~np.isfinite(only).all(1) & ~np.isnan(only).all(1)).any()
    ):
        raise TrackerError(f'frame {frame}: the box {only[wrong][0]} is not finite; four NaN mean "not visible"')
    return boxes


def _by_target(starts: list[Start], boxes: list[Floats]) -> dict[str, Tracks]:
    runs: dict[str, list[Tracks]] = defaultdict(list)
    for start, found in zip(starts, boxes, strict=True):
        box, confidence, is_lost = found[:, :4], found[:, 4], np.isnan(found[:, 0])
        run = Tracks(box, frame=np.arange(start.first, start.last + 1), id=len(runs[start.name]) + 1)
        run.score = np.where(np.isfinite(confidence), confidence, ~is_lost)
        run.status[:] = np.where(is_lost, Status.INVISIBLE, Status.VISIBLE)
        runs[start.name].append(run)
    return {target: Tracks.concat(parts) for target, parts in runs.items()}
