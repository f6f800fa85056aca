"""`track`: one video in, with no dataset and no labels, and its tracks and an annotated copy out."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from jdbench.data.dataset import Sequence
from jdbench.data.frames import Frames
from jdbench.data.media import open_frames
from jdbench.data.video import check_video_name, write_video
from jdbench.errors import InputError, RunFailed, log
from jdbench.formats import mot
from jdbench.metrics.scores import Row
from jdbench.metrics.single import hold_last_box
from jdbench.protocols import find_protocol
from jdbench.protocols.base import Start
from jdbench.report.text import to_csv, to_json
from jdbench.runner.executors import Executor
from jdbench.runner.plan import pair_up
from jdbench.runner.progress import Meter
from jdbench.runner.run import Failure, Run
from jdbench.trackers.detectors import DetectionSource, names_files
from jdbench.trackers.sweep import make_specs
from jdbench.tracks import Tracks
from jdbench.utils.outputs import check_output, new_file
from jdbench.utils.text import Names, as_path, words

WRITERS = {
    ".csv": lambda path, tracks: path.write_text(to_csv(tracks.rows()), "utf-8"),
    ".json": lambda path, tracks: path.write_text(to_json(tracks.rows()), "utf-8"),
    ".txt": lambda path, tracks: mot.write(path, tracks, "result"),
}


def track(
    video: str | Path,
    tracker: Any = None,
    *,
    box: str | Iterable[float] | None = None,
    detections: str | Path | None = None,
    classes: Names = None,
    settings: Mapping[str, Any] | None = None,
    device: str = "auto",
    timeout: float | None = None,
    out: str | Path | None = None,
    render: str | Path | None = None,
) -> list[Row]:
    """Track every object in a video or, from a start `box` (x, y, w, h), one. Returns a row for each box.

    `detections` are as for `run`. `out` is a .csv, a .json or a MOTChallenge .txt.
    """
    out, render = (as_path(path) if path else None for path in (out, render))
    if out and out.suffix.lower() not in WRITERS:
        raise InputError("tracks are written as .csv, .json or .txt; --render writes a video", out)
    if render:
        check_video_name(render)
    if box is not None and (detections or classes):
        raise InputError("--box follows one object without a detector; leave out --detections and --classes")
    frames = open_frames(as_path(video))
    for path in filter(None, (out, render)):
        check_output(path, [*frames.files, *words(detections)])
    for error in frames.misalignments(range(1, frames.count + 1)):
        if names_files(detections):
            raise error
        log.warning(f"{error.file}: the images' numbers are not the frames', which count from 1")
        break
    with Executor(device, timeout=timeout) as executor:
        source = DetectionSource(detections, executor.own_device)
        tracks = _track(executor, frames, tracker, box, source, words(classes), settings or {})
    if out:
        with new_file(out) as draft:
            WRITERS[out.suffix.lower()](draft, tracks)
    if render:
        from jdbench.viz.overlay import Overlay, side_by_side

        with new_file(render) as draft:
            write_video(draft, side_by_side(frames, [Overlay("", tracks)], range(1, frames.count + 1)), frames.rate)
    return tracks.rows()


def _track(
    executor: Executor,
    frames: Frames,
    tracker: Any,
    box: str | Iterable[float] | None,
    source: DetectionSource,
    classes: list[str],
    settings: Mapping[str, Any],
) -> Tracks:
    """While one object that is followed is not visible, its last box stands."""
    protocol, default = (find_protocol("mot"), "jd-plus") if box is None else (find_protocol("ope"), "aup-plus")
    spec, *others = make_specs([default if tracker is None else tracker], settings, seeds=1)
    if others:
        raise InputError("`track` takes one value for each setting; `run` does sweeps")
    if not (suited := pair_up(spec, executor.describe(spec), [protocol])):
        advice = "one object; give its start box with --box x,y,w,h" if box is None else "all objects; leave out --box"
        raise InputError(f"{spec.label} follows {advice}")
    info, name = suited[0][1], frames.path.stem
    device, start = executor.device_for(info), Start(name, 1, frames.count, _start_box(box, frames.size))
    [sequence] = source.given_to([Sequence(name, lambda: frames)])
    found = source.read_checked(sequence, frames, classes) if box is None else Tracks()
    run = Run(spec, info, device, frames, protocol, {protocol.name: [start]}, found)
    with Meter([(f"{spec.label} on {name}", frames.count)]) as meter:
        [(_, answer)] = executor.execute([(0, run)], meter.advance)
    if isinstance(answer, Failure):
        raise RunFailed([(spec.label, name, str(answer))], [])
    tracks = answer[0].results[protocol.name][name]
    return tracks if box is None else tracks.replace(box=hold_last_box(tracks.box))


def _start_box(box: str | Iterable[float] | None, size: tuple[int, int]) -> tuple[float, ...]:
    if box is None:
        return ()
    try:
        x, y, w, h = numbers = tuple(map(float, box.replace(",", " ").split() if isinstance(box, str) else box))
    except ValueError as error:
        raise InputError("--box is four numbers: x,y,w,h") from error
    if not (np.isfinite(numbers).all() and w > 0 and h > 0 and -w < x < size[0] and -h < y < size[1]):
        raise InputError(f"--box {x:g},{y:g},{w:g},{h:g} covers nothing of the {size[0]}x{size[1]} image; give x,y,w,h")
    return numbers
