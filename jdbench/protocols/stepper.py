"""Calling a tracker frame by frame, and timing it."""

from collections.abc import Callable, Iterable
from enum import Enum, auto
from time import perf_counter
from typing import Any

from jdbench.data.frames import Frames
from jdbench.data.playhead import Playhead
from jdbench.protocols.gpu_use import GpuUse
from jdbench.tracks import Tracks

Advance = Callable[[int], object]  # Is told of each number of frames stepped.


class Interface(Enum):
    """The methods of a tracker, which `trackers/interfaces.py` describes."""

    BATCHED = auto()
    PLAIN = auto()  # Stepped like a batched one, with a batch of one.
    OFFLINE = auto()
    ONLINE = auto()


class Stepper:
    """`others` are further videos, whose targets share the tracker's batch."""

    def __init__(
        self, tracker: Any, interface: Interface, frames: Frames, advance: Advance = int, others: Iterable[Frames] = ()
    ) -> None:
        self.tracker, self.interface, self.frames, self.playhead = tracker, interface, frames, Playhead(frames)
        self.playheads = [self.playhead, *map(Playhead, others)]
        self.timed_frames, self.seconds, self.gpus = 0, 0.0, GpuUse()
        self._advance = advance
        self._warm: set[tuple[str | int, ...]] = set()

    def call(self, method: str, frames: int, *arguments: Any) -> Any:
        """Time a call, with its wait for a GPU and less its wait for pixels.

        A method's first call is warm-up, unless it is the only one. On a GPU, which plans its kernels for each shape,
        so is its first with each number of targets or detections, and any that the tracker says is.
        """
        began = perf_counter() - self._waited()
        answer = getattr(self.tracker, method)(*arguments)
        self.gpus.wait()
        seconds = perf_counter() - self._waited() - began
        if self.gpus.look():
            began = perf_counter()
            self.gpus.wait()
            seconds += perf_counter() - began
        sizes = (frames, *(len(one) for one in arguments if isinstance(one, Tracks))) if self.gpus.devices else ()
        is_warm = (method, *sizes) in self._warm and not getattr(self.tracker, "is_warming_up", False)
        if is_warm or method == "link":
            self.seconds += seconds
            self.timed_frames += frames
        self._warm.add((method, *sizes))
        self._advance(frames)
        return answer

    def _waited(self) -> float:
        return sum(playhead.waited for playhead in self.playheads)
