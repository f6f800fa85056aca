"""The multi-object trackers: one process, under heuristic or learned policies."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from jdbench.data.frames import Frame
from jdbench.errors import InputError
from jdbench.trackers.jd.checkpoint import Checkpoint, read_about, weights_path
from jdbench.trackers.jd.embedders import hub_embedder, is_users_code, load_embedder
from jdbench.trackers.jd.geometry import with_status
from jdbench.trackers.jd.hindsight import hindsight
from jdbench.trackers.jd.learned import learned_process
from jdbench.trackers.jd.networks import PAPER
from jdbench.trackers.jd.parameters import LearnedParameters, Parameters
from jdbench.trackers.jd.policies import Heuristics
from jdbench.trackers.jd.process import Process
from jdbench.trackers.jd.recording import record
from jdbench.tracks import Tracks
from jdbench.utils.hashing import digest


@dataclass
class JdHeuristic(Parameters):
    """The jump-diffusion tracker under the paper's heuristic policies."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._process = Process(self, Heuristics(), self.patience)

    def update(self, frame: Frame, detections: Tracks) -> Tracks:
        return self._process.update(frame, detections)

    @property
    def is_warming_up(self) -> bool:
        return self._process.graphs.is_warming_up


@dataclass
class Trained(LearnedParameters):
    """What the trackers with learned policies share."""

    packaged: ClassVar[str] = "jd"
    weights: str | None = None  # A file from `jdbench train`. None is the packaged one.
    embedding: Any = None  # Beside colour: a model's name or folder, FILE.py:NAME, or a function of a frame and boxes.
    offline: bool = False  # Join tracks across long gaps, and fill those.

    def __post_init__(self) -> None:
        checkpoint = Checkpoint.load(weights_path(self.weights or self.packaged, self.paper))
        if self.paper and checkpoint.design != PAPER:
            raise InputError(f"{self.weights}: was trained without --paper; leave out paper=true")
        self.paper = checkpoint.design == PAPER
        super().__post_init__()
        self._embedder = None if self.embedding is None else load_embedder(self.embedding, self.device)
        self._process = learned_process(self, checkpoint, self._embedder)

    @classmethod
    def provenance(cls, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """A hash of the weights that these parameters choose, and the videos that trained them."""
        about = read_about(weights_path(parameters.get("weights") or cls.packaged, bool(parameters.get("paper"))))
        weights, embedding = about["hash"], parameters.get("embedding")
        if embedding is not None and not is_users_code(embedding):
            weights = digest(weights, hub_embedder(str(embedding), "cpu").identity)
        trained_on = about["notes"]["trained_on"]
        return {"weights": weights, "trained_on": trained_on, "runs_users_code": is_users_code(embedding)}


@dataclass
class Jd(Trained):
    """The jump-diffusion tracker, as it learns without labels."""

    def update(self, frame: Frame, detections: Tracks) -> Tracks:
        return self._process.update(frame, detections)

    @property
    def is_warming_up(self) -> bool:
        return self._process.graphs.is_warming_up

    @property
    def link(self) -> Callable[..., Tracks] | None:
        """Only an offline tracker has this method."""
        return self._link if self.offline else None

    def _link(self, detections: Tracks, frames: Iterable[Frame]) -> Tracks:
        video = record(frames, detections, self, self._embedder)
        return with_status(hindsight(video, self, self._process.association), video.size)


@dataclass
class JdPlus(Jd):
    """The jump-diffusion tracker, as it learns from labelled boxes."""

    packaged: ClassVar[str] = "jd-plus"
