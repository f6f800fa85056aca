"""A batch of independent targets, whose whole state is tensors on one device."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, fields
from functools import cache, partial
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from jdbench.boxes import Floats
from jdbench.data.frames import Frame
from jdbench.errors import InputError
from jdbench.trackers.aup.rows import Rows, State, write
from jdbench.trackers.crops import Images
from jdbench.trackers.graphs import Graphs
from jdbench.trackers.tensors import own_threads
from jdbench.tracks import Mask

GPU_PASS = 512  # Targets at once. It only bounds memory.
FARTHEST = 100_000  # Pixels. Up to here, single precision places a box to a hundredth of one.


def within(default: float, least: float, most: float) -> Any:
    """A parameter, with the values that it may take."""
    return field(default=default, metadata={"range": (least, most)})


@dataclass(kw_only=True)
class BatchTracker(ABC):
    """A `SingleObjectTracker` made of two tensor functions, `start` and `advance`."""

    device: str = "cpu"
    graphs: bool = True

    mixes_videos: ClassVar[bool] = True
    cpu_pass: ClassVar[int] = 4  # Targets at once. A CPU is fastest while they fit its cache.

    def __post_init__(self) -> None:
        for parameter in fields(self):
            if span := parameter.metadata.get("range"):
                value = getattr(self, parameter.name)
                if value is None or not span[0] <= value <= span[1]:
                    raise InputError(f"{parameter.name} is {value}; set it to between {span[0]} and {span[1]}")
        self.device, self._rows = str(self.device), Rows()
        self._graphs = Graphs(self.device, self.graphs)
        self._is_plain = self.device == "cpu" and not self._graphs.is_on  # If so, a step may read values and branch.
        # Once glibc has freed one large block, it reuses smaller ones instead of faulting in new pages at every step.
        np.empty(31 << 20, np.uint8)

    def prepare(self, boxes: Tensor) -> None:  # noqa: B027
        """See new start boxes while they are on the host, where they may decide the shapes of tensors."""

    @abstractmethod
    def start(self, images: Images, boxes: Tensor) -> State:
        """The state of new targets. `box`, `visible` and any `confidence` are what is reported."""

    @abstractmethod
    def advance(self, images: Images, state: State) -> State:
        """New tensors for the entries of the state that the next images change. It may also change some in place."""

    @torch.inference_mode()
    def add(self, frame: Frame, boxes: Floats) -> None:
        for box in boxes:
            if not ((abs(box) <= FARTHEST).all() and min(box[2:]) >= 0.01):
                raise InputError(
                    f"frame {frame.number}: cannot start from the box {box.tolist()}; give x, y, width and height "
                    f"in pixels, up to {FARTHEST}, with a positive width and height"
                )
        if not len(boxes):
            return
        starts = torch.tensor(boxes, dtype=torch.float32)
        self.prepare(starts)
        with own_threads():
            for some in starts.to(self.device, non_blocking=True).split(self._pass_size):
                has_moved = self._rows.append(self.start(Images.of([frame] * len(some), self.device), some))
                if has_moved:
                    self._graphs.clear()

    @torch.inference_mode()
    def step(self, frame: Frame | Sequence[Frame]) -> Floats:
        """One frame for all targets, or one for each."""
        if not (count := self._rows.count):
            return np.empty((0, 4))
        frames = [frame] * count if isinstance(frame, Frame) else list(frame)
        if len(frames) != count:
            raise InputError(f"step was given {len(frames)} frames for {count} targets; give one, or one for each")
        self._graphs.run(self._advance, *Images.of(frames, self.device))
        state = self._rows.part(0, count)
        report = [torch.where(state["visible"], state["box"], torch.nan)]
        report += [state["confidence"]] if "confidence" in state else []
        return torch.cat(report, 1).cpu().double().numpy()

    @torch.inference_mode()
    def keep(self, targets: Mask) -> None:
        self._rows.keep(torch.from_numpy(np.flatnonzero(targets)).to(self.device, non_blocking=True))

    @property
    def _pass_size(self) -> int:
        return self.cpu_pass if self.device == "cpu" else GPU_PASS

    @property
    def is_warming_up(self) -> bool:
        return self._graphs.is_warming_up

    def _advance(self, pixels: Tensor, layout: Tensor) -> list[Tensor]:
        """In place, on as many rows as `layout` has."""
        firsts = range(0, len(layout), self._pass_size)
        with own_threads() as threads:
            is_threaded = self._is_plain and min(threads, len(firsts)) > 1
            each = _pool(threads, os.getpid()).map if is_threaded else map
            list(each(partial(self._pass, pixels, layout), firsts))
        return []

    @torch.inference_mode()
    def _pass(self, pixels: Tensor, layout: Tensor, first: int) -> None:
        images = Images(pixels, layout[first : first + self._pass_size])
        state = self._rows.part(first, first + len(images.layout))
        write(state, self.advance(images, state))


def centres(boxes: Tensor) -> Tensor:
    return boxes[:, :2].add(boxes[:, 2:], alpha=0.5)


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork copies no threads."""
    return ThreadPoolExecutor(threads)
