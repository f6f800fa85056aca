"""What a tracker is. Any class with these methods will do; none has to inherit.

A tracker's parameters are its constructor's keywords. The runner makes a new one for each video, and passes
`device`, `frame_rate` and `seed` to a constructor that names them.
"""

import inspect
from functools import lru_cache
from typing import Any, Protocol

from jdbench.boxes import Floats
from jdbench.data.frames import Frame
from jdbench.protocols.stepper import Interface
from jdbench.tracks import Mask, Tracks

_class_signature: Any = lru_cache(inspect.signature)  # Every run asks for it.


class SingleObjectTracker(Protocol):
    """Follows a batch of independent targets: together they give the boxes that each would give alone.

    If its class sets `mixes_videos`, a GPU's batch holds several videos, and `step` is given a frame for each target.
    """

    def add(self, frame: Frame, boxes: Floats) -> None:
        """Append targets, given their start boxes (N, 4) in this frame."""

    def step(self, frame: Frame) -> Floats:
        """Advance every target to the next frame. Returns their boxes (N, 4), or with confidences (N, 5).

        A box of NaN is "not visible".
        """

    def keep(self, targets: Mask) -> None:
        """Forget the targets whose entry is False."""


class MultiObjectTracker(Protocol):
    """Links each frame's detections into tracks, online."""

    def update(self, frame: Frame, detections: Tracks) -> Tracks:
        """This frame's boxes, with ids and, if it can tell, a status and a class."""


class OfflineTracker(Protocol):
    """Links a whole video's detections at once. Leaderboards mark it as offline."""

    def link(self, detections: Tracks) -> Tracks:
        """Every frame's boxes, with ids. A second parameter called `frames` is given each `Frame` in turn."""


def interface_of(tracker: Any) -> Interface | None:
    """Of a class or an object, by its methods and what they take. A plain one has got-10k's `init` and `update`."""
    if all(hasattr(tracker, name) for name in ("add", "step", "keep")):
        return Interface.BATCHED
    if _takes(tracker, "init", 2) and _takes(tracker, "update", 1) and "detections" not in keywords(tracker.update):
        return Interface.PLAIN
    if _takes(tracker, "link", 1) or (_takes(tracker, "link", 2) and "frames" in keywords(tracker.link)):
        return Interface.OFFLINE
    return Interface.ONLINE if _takes(tracker, "update", 2) else None


def keywords(function: Any) -> dict[str, inspect.Parameter]:
    try:
        return dict((_class_signature if inspect.isclass(function) else inspect.signature)(function).parameters)
    except (TypeError, ValueError):  # Written in C, or not callable.
        return {}


def _takes(tracker: Any, name: str, count: int) -> bool:
    """Whether it has a method that can be called with this many arguments. One written in C is trusted to."""
    if not inspect.isfunction(method := getattr(tracker, name, None)) and not inspect.ismethod(method):
        return callable(method)
    count += inspect.isfunction(method) and inspect.isclass(tracker)  # For `self`.
    count -= inspect.isclass(tracker) and isinstance(inspect.getattr_static(tracker, name), staticmethod)
    parameters = keywords(method).values()
    positional = [one for one in parameters if one.kind <= one.POSITIONAL_OR_KEYWORD]
    enough = count <= len(positional) or any(one.kind is one.VAR_POSITIONAL for one in parameters)
    return enough and sum(one.default is one.empty for one in positional) <= count
