"""A user's detector: a function of a `Frame`, or a class whose instances are one."""

import inspect
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import wait
from contextlib import chdir, redirect_stdout
from functools import partial
from multiprocessing import set_start_method
from pathlib import Path
from typing import Any

import numpy as np

from jdbench.boxes import as_floats, from_corners
from jdbench.data.frames import Frames
from jdbench.errors import InputError, log, shorten, where
from jdbench.trackers import catalog
from jdbench.trackers.interfaces import keywords
from jdbench.trackers.seeding import seeded
from jdbench.tracks import NO_CLASS, Tracks
from jdbench.utils.progress import progress
from jdbench.utils.text import as_path

SEED = 0
SIGNAL_SECONDS = 0.25  # A signal that another thread receives is handled only when the main one wakes.
ANSWERS = "jdbench.Tracks, supervision.Detections, or rows of x1, y1, x2, y2[, score[, class]]"


def names_code(name: str) -> bool:
    """Whether it is `FILE.py:NAME` or `MODULE:NAME`."""
    place, _, attribute = name.rpartition(":")
    return attribute.isidentifier() and (place.endswith(".py") or all(map(str.isidentifier, place.split("."))))


def name_of(detector: Any) -> str:
    named = detector if hasattr(detector, "__qualname__") else getattr(detector, "func", type(detector))
    return f"{named.__module__}:{named.__qualname__}"


class UserDetector:
    """Code that is named gets a new process for each video, which keeps no state and frees its GPU memory."""

    def __init__(self, source: str | Callable[..., Any], device: str) -> None:
        self._source, self._device, self._text, self._has_warned = source, device, None, False
        self._name = source if isinstance(source, str) else name_of(source)
        place, _, attribute = self._name.rpartition(":")
        if isinstance(source, str) and place.endswith(".py"):
            try:  # Once, so that an edit cannot reach a later video.
                self._text = (path := as_path(place).resolve()).read_bytes()
            except OSError as error:
                raise InputError(f"cannot be loaded: {error.strerror}", place) from error
            self._source = f"{path}:{attribute}"

    def detect(self, frames: Frames, video: str) -> Tracks:
        found = self._detect_apart(frames, video)
        if len(found) and found.box[:, 2:].max() <= 1:
            raise InputError(f"no box in {video} is larger than a pixel; return pixels, not fractions", self._name)
        if len(unnamed := set(found.category.tolist()) - found.class_names.keys()) > 1 and not self._has_warned:
            log.warning(
                f"{self._name}: classes {shorten(list(map(str, sorted(unnamed))))} have no names, so they are taken for"
                " the dataset's numbers, where 1 is MOTChallenge's pedestrian; give it class_names"
            )
            self._has_warned = True
        return found

    def _detect_apart(self, frames: Frames, video: str) -> Tracks:
        if not isinstance(self._source, str):
            with redirect_stdout(sys.stderr), chdir(Path.cwd()):
                return self._detect(frames, video)
        from loky import BrokenProcessPool, ProcessPoolExecutor

        environment = {"PYTHONHASHSEED": str(SEED), **os.environ, "PYTHONSAFEPATH": "1"}
        pool = ProcessPoolExecutor(1, initializer=_isolate, env=environment)
        try:
            future = pool.submit(self._detect, frames, video)
            while not wait([future], SIGNAL_SECONDS).done:
                pass
            return future.result()
        except BrokenProcessPool as error:
            raise InputError(f"its process crashed or was killed on {video}", self._name) from error
        finally:
            pool.shutdown(kill_workers=True)

    def _detect(self, frames: Frames, video: str) -> Tracks:
        maker = catalog.load(self._source, self._text)[0][0] if isinstance(self._source, str) else self._source
        found = []
        with seeded(SEED):
            detector = self._make(maker)
            for frame in progress(frames, frames.count, f"detecting in {video}"):
                place = f"frame {frame.number} of {video}"
                answer = self._call(partial(detector, frame), f"failed on {place}")
                try:
                    found.append(_as_tracks(answer, getattr(detector, "class_names", {})).replace(frame=frame.number))
                except (TypeError, ValueError) as error:
                    raise InputError(f"{place}: {error}", self._name) from error
        return Tracks.concat(found)

    def _make(self, maker: Any) -> Any:
        context = {"device": self._device} if "device" in keywords(maker) else {}
        if inspect.isclass(maker):
            maker, context = self._call(partial(maker, **context), "cannot be made"), {}
        if not callable(maker):
            raise InputError("is not a detector: that is a function of a frame, or a class with __call__", self._name)
        return partial(maker, **context) if context else maker

    def _call(self, code: Callable[[], Any], failure: str) -> Any:
        try:
            return code()
        except (Exception, SystemExit) as error:
            raise InputError(f"{failure}: {type(error).__name__}: {error}{where(error)}", self._name) from error


def _isolate() -> None:
    """What a detector prints is not a result, and Ctrl-C is the command's to handle."""
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    del os.environ["PYTHONSAFEPATH"]
    set_start_method(None, force=True)  # Its own processes start in the usual way, and not in loky's.

    def end_with(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=end_with, args=[os.getppid()], daemon=True).start()


def _as_tracks(answer: Any, class_names: Any) -> Tracks:
    """A checked copy, since the detector may go on to change its arrays."""
    category: Any
    names = dict(class_names if isinstance(class_names, Mapping) else enumerate(class_names))
    if isinstance(answer, Tracks):
        box, score, category = answer.box.copy(), answer.score, answer.category
        names |= answer.class_names
    elif all(hasattr(answer, name) for name in ("xyxy", "confidence")):
        box, score = from_corners(as_floats(answer.xyxy)), answer.confidence
        category = getattr(answer, "class_id", None)
        if category is not None:
            names |= dict(zip(category, getattr(answer, "data", {}).get("class_name", ()), strict=False))
    else:
        box, score, category = _columns(answer)
    score = as_floats(1 if score is None else score).copy()
    category = as_floats(NO_CLASS if category is None else category)
    if not all(np.isfinite(column).all() for column in (box, score, category)):
        raise ValueError("a box, a score or a class is NaN or infinite")
    if (category % 1).any():
        raise ValueError("a class is not a whole number; a row is x1, y1, x2, y2, score, class")
    if (box[..., 2:] < 0).any():
        raise ValueError("a box has a negative size; rows have x1, y1, x2, y2, and jdbench.Tracks has x, y, w, h")
    return Tracks(box, score=score, category=category, class_names={int(key): str(names[key]) for key in names})


def _columns(answer: Any) -> tuple[Any, Any, Any]:
    """Boxes, scores and classes. None stands for a column that is not there."""
    try:
        rows = as_floats(answer)
    except (TypeError, ValueError):
        rows = None
    if rows is not None and rows.shape[:1] == (0,):
        return np.zeros((0, 4)), None, None
    if rows is None or rows.ndim != 2 or not 4 <= rows.shape[1] <= 6:
        given = f"shape {rows.shape}" if rows is not None and rows.ndim else type(answer).__name__
        raise ValueError(f"returned {given}; expected {ANSWERS}, or [] for none")
    score, category, *_ = *rows.T[4:], None, None
    return from_corners(rows[:, :4]), score, category
