"""The one unit of work, wherever it is executed: one tracker on one sequence."""

import traceback
from collections.abc import Callable, Mapping
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from jdbench.data.frames import Frames
from jdbench.errors import InputError, NoPixels, TrackerError, where
from jdbench.protocols.base import Protocol, Start
from jdbench.protocols.stepper import Advance, Stepper
from jdbench.runner.devices import describe_machine
from jdbench.trackers.detectors.scores import as_probabilities
from jdbench.trackers.seeding import seeded
from jdbench.trackers.spec import TrackerInfo, TrackerSpec
from jdbench.tracks import Results, Tracks

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class RunResult:
    results: dict[str, Results]  # By protocol.
    timed_frames: int
    seconds: float
    device: str
    machine: str


@dataclass(frozen=True)
class Failure:
    message: str
    traceback: str = ""
    place: str = ""  # In the user's code.
    is_explained: bool = False  # Whether the message is one of jdbench's.
    lacks_frames: bool = False

    def __str__(self) -> str:
        return self.message + self.place

    @staticmethod
    def of(error: BaseException) -> "Failure":
        is_ours = isinstance(error, InputError | TrackerError)
        notes = getattr(error, "__notes__", ())
        message = str(error) if is_ours else "; ".join([f"{type(error).__name__}: {error}", *notes])
        steps, place = "".join(traceback.format_exception(error)), "" if is_ours else where(error)
        return Failure(message, steps, place, is_ours, isinstance(error, NoPixels))


@dataclass(frozen=True)
class Run:
    """It holds no ground truth beyond the starts, which are by protocol. `protocol` is any of those."""

    spec: TrackerSpec
    tracker: TrackerInfo
    device: str
    frames: Frames
    protocol: Protocol
    starts: Mapping[str, list[Start]]
    detections: Tracks
    others: tuple["Run", ...] = ()  # Of the same tracker, on the videos that share its batch.

    def __call__(self, advance: Advance) -> list[RunResult]:
        """Its own result, then the others'. They share the time by their numbers of frames.

        `advance` is called with 0 once the tracker's code is loaded, and then with each number of frames stepped.
        """
        self._check_unchanged()
        advance(0)
        starts = [run.starts for run in (self, *self.others)]
        with seeded(self.spec.seed), chdir(Path.cwd()):  # A tracker may change it.
            tracker = self.spec.build(self.tracker.interface, self.device, self.frames.rate)
            stepper = Stepper(
                tracker, self.tracker.interface, self.frames, advance, [run.frames for run in self.others]
            )
            if self.others:
                results = self.protocol.track_together(stepper, starts)
            else:
                scaled = getattr(tracker, "needs_probabilities", False) and as_probabilities(self.detections)
                results = [self.protocol.track(stepper, self.starts, scaled or self.detections)]
        self._check_unchanged()
        device = stepper.gpus.devices[0] if self.device == "cpu" and stepper.gpus.devices else self.device
        steps = list(map(count_steps, starts))
        shares = [count / sum(steps) if any(steps) else 1 for count in steps]
        return [
            RunResult(
                one, round(stepper.timed_frames * share), stepper.seconds * share, device, describe_machine(device)
            )
            for one, share in zip(results, shares, strict=True)
        ]

    def _check_unchanged(self) -> None:
        now = self.spec.identify(self.tracker.interface)
        if now.code != self.tracker.code or not self.tracker.weights.items() <= now.weights.items():  # It may add some.
            raise changed("code" if now.code != self.tracker.code else "weights")


def attempt(work: Callable[[Advance], Answer], advance: Advance) -> Answer | Failure:
    try:
        return work(advance)
    except (Exception, SystemExit) as error:
        return Failure.of(error)


def changed(what: str) -> InputError:
    return InputError(f"its {what} changed while the command ran; run the command again")


def count_steps(starts: Mapping[str, list[Start]]) -> int:
    return sum(start.last - start.first + 1 for start in {start for some in starts.values() for start in some})
