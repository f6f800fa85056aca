"""What a protocol is. The runner, the store and the reports know nothing else of one."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar, NamedTuple

from jdbench.data.dataset import Sequence
from jdbench.data.frames import Frames
from jdbench.metrics.counts import Metric
from jdbench.protocols.evaluator import Evaluator, Scoring
from jdbench.protocols.stepper import Interface, Stepper
from jdbench.tracks import Results, Tracks


class Start(NamedTuple):
    """All that a tracker is told of the ground truth: a name, a first and a last frame, and perhaps a start box."""

    name: str
    first: int
    last: int
    box: tuple[float, ...] = ()


class Exported(NamedTuple):
    """What a benchmark's files may need to know of a result beside its boxes."""

    rules: str
    frames: int
    fps: float | None = None
    classes: tuple[str, ...] = ()  # That were chosen.


class Protocol(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    kind: ClassVar[str]  # Of the trackers that it takes, in words,
    interfaces: ClassVar[tuple[Interface, ...]]  # and as their methods.
    default_tracker: ClassVar[str]
    metrics: ClassVar[tuple[Metric, ...]]
    ranked_by: ClassVar[tuple[str, ...]]  # The first that has a value ranks.
    uses_detections: ClassVar[bool] = False
    has_events: ClassVar[bool] = False
    mixes_videos: ClassVar[bool] = False  # Whether it has `track_together`.
    scoring_threads: ClassVar[int] = 1  # More only wait for each other, unless a sequence's arrays are large.

    @property
    def batch(self) -> str:
        """Protocols of one batch go through a sequence together, in one call of `track`."""
        return self.name

    def ranking(self, rules: str) -> tuple[str, ...]:
        """`ranked_by`, under a benchmark's rules."""
        return self.ranked_by

    @abstractmethod
    def evaluator(self, sequence: Sequence, scoring: Scoring) -> Evaluator: ...

    @abstractmethod
    def starts(self, evaluator: Evaluator, frames: Frames) -> list[Start]: ...

    @abstractmethod
    def track(self, stepper: Stepper, starts: Mapping[str, list[Start]], detections: Tracks) -> dict[str, Results]:
        """Step a tracker through a sequence. The starts and the results are by protocol."""

    def track_together(self, stepper: Stepper, videos: list[Mapping[str, list[Start]]]) -> list[dict[str, Results]]:
        """`track`, with the starts and the results of each of the stepper's videos."""
        raise NotImplementedError

    @abstractmethod
    def export(self, folder: Path, name: str, result: Tracks, facts: Exported) -> None:
        """Write one video's or target's result in a tracker's folder, as the benchmark's own tools read it."""
