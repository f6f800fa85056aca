"""Detections from any source: a dataset's own, files, background subtraction, a Hugging Face model, or code."""

import json
import os
import weakref
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import gettempdir
from typing import Any
from zipfile import is_zipfile

import numpy as np

from jdbench.data.dataset import Sequence
from jdbench.data.frames import Frames
from jdbench.data.parts import read_into
from jdbench.data.results import ResultFiles
from jdbench.errors import InputError, log, unknown
from jdbench.formats import read_tracks
from jdbench.metrics.classes import PEDESTRIAN, class_key
from jdbench.trackers.detectors.hub import HubDetector
from jdbench.trackers.detectors.user import UserDetector, name_of, names_code
from jdbench.tracks import Tracks
from jdbench.utils.cache import cache_root
from jdbench.utils.hashing import digest, files_stamp, own_code, own_libraries
from jdbench.utils.outputs import drafted, scratch
from jdbench.utils.progress import progress
from jdbench.utils.text import as_path

BACKGROUND = "background"
CACHED = ("frame", "box", "score", "category")

Source = str | Path | Callable[..., Any] | None


def detect(sequence: Sequence, name: Source = None, device: str = "cpu") -> Tracks:
    """The sequence's detections of that name, or else a detector's. All but a user's are made once and cached.

    None is the sequence's first detections, or background subtraction if it has none.
    """
    source = DetectionSource(name, lambda: device)
    return source.read(source.given_to([sequence])[0], sequence.find_frames())


def names_files(source: Source) -> bool:
    """Whether it is a file of boxes or a folder of such files, and not a model's folder."""
    path = as_path(source) if isinstance(source, str | Path) else None
    return bool(path and os.path.lexists(path) and not os.path.lexists(path / "config.json"))


class DetectionSource:
    """What `--detections` names. `device` is asked only by a model and by a user's detector."""

    def __init__(self, name: Source, device: Callable[[], str]) -> None:
        if not (name is None or isinstance(name, str | Path) or callable(name)):
            raise InputError(f"detections are a name, a path, a class or a function, not {type(name).__name__}")
        if isinstance(name, str | Path) and Path(name).suffix == ".py":
            raise InputError(f"name the class or function too, as in {name}:Detector", name)
        self._code, self._device = name if callable(name) else None, device
        self.is_files = False
        self.name = name_of(name) if callable(name) else None if name is None else str(name)

    def name_for(self, sequence: Sequence) -> str:
        return self.name or next(iter(sequence.detections), BACKGROUND)

    def given_to(self, sequences: Collection[Sequence], others: Iterable[str] = ()) -> tuple[Sequence, ...]:
        """The sequences, which have the detections as their own if those are in files. `others` may have files too."""
        name = self.name or BACKGROUND
        if name == BACKGROUND or any(name in one.detections for one in sequences) or not names_files(name):
            return tuple(sequences)
        files = ResultFiles(as_path(name), [*others, *(one.name for one in sequences)], "detections")
        files.require([one.name for one in sequences])

        def with_file(one: Sequence) -> Sequence:
            [path] = files.find([one.name], is_all=len(sequences) == 1).values()
            read = partial(read_into, one.kept, partial(read_tracks, path, "detections", size=one.image_size))
            return replace(one, detections={name: read}, detection_files=(path,))

        self.is_files = True
        return tuple(map(with_file, sequences))

    def place(self, sequence: Sequence) -> object:
        """For a message about its detections."""
        return sequence.detection_files[0] if self.is_files else sequence.name

    def read(self, sequence: Sequence, frames: Frames) -> Tracks:
        if (name := self.name_for(sequence)) in sequence.detections:
            return sequence.detections[name]()
        with np.load(self._detected(name, sequence, frames)) as saved:
            names = dict(json.loads(saved["class_names"].item()))
            return Tracks(**{column: saved[column] for column in CACHED}, class_names=names)

    def read_checked(self, sequence: Sequence, frames: Frames, classes: Collection[str] = ()) -> Tracks:
        """Once they are known to fit the frames; and only these classes, which they must have."""
        if not (self.name or sequence.detections):
            log.info(f"{sequence.name} has no detections; using background subtraction, which needs a fixed camera")
        found = self.read(sequence, frames)
        if (span := found.span()) and (span[0] < 1 or span[-1] > frames.count):
            cause = f"the detections are in frames {span[0]} to {span[-1]}, and the video has 1 to {frames.count}"
            raise InputError(cause, self.place(sequence))
        for name in classes:
            if not choose_categories(found, [name]):
                raise unknown("class among the detections", name, sorted(set(found.class_names.values())))
        return keep_categories(found, choose_categories(found, classes))

    def _detected(self, name: str, sequence: Sequence, frames: Frames) -> Path:
        """The file of a detector's boxes. No hash can see all that a user's code reads, so those are not cached."""
        if is_users := self._code is not None or names_code(name):
            path = self._scratch / f"{digest(frames.fingerprint, frames.count)}.npz"
        else:
            path = cache_root() / "detections" / f"{self._cache_key(name, sequence, frames)}.npz"
        if not is_zipfile(path):
            stamp = files_stamp(frames.files)
            found = self._user.detect(frames, sequence.name) if is_users else self._detect(name, sequence, frames)
            if files_stamp(frames.files) != stamp:
                raise InputError("changed while objects were detected in it; run the command again", frames.path)
            with drafted(path) as draft:
                columns = {column: getattr(found, column) for column in CACHED}
                np.savez(draft, class_names=json.dumps(list(found.class_names.items())), **columns)
        return path

    def _cache_key(self, name: str, sequence: Sequence, frames: Frames) -> str:
        if name != BACKGROUND and "/" not in name:
            known = [*sequence.detections, BACKGROUND, "OWNER/MODEL", "FILE.py:CLASS"]
            raise unknown(f"detections of {sequence.name}", name, known)
        if Path(name).suffix.lower() in (".txt", ".csv", ".xml"):
            raise InputError("no such file", name)
        made_by = (self._model.identity, self._device().partition(":")[0]) if "/" in name else (name, frames.rate)
        return digest(own_code(), own_libraries(), made_by, frames.fingerprint, frames.count)

    @cached_property
    def _model(self) -> HubDetector:
        return HubDetector(self.name or "", self._device())

    @cached_property
    def _user(self) -> UserDetector:
        return UserDetector(self.name or "" if self._code is None else self._code, self._device())

    @cached_property
    def _scratch(self) -> Path:
        """A folder that lasts as long as this source."""
        weakref.finalize(self, (cleanup := ExitStack()).close)
        return cleanup.enter_context(scratch(Path(gettempdir())))

    def _detect(self, name: str, sequence: Sequence, frames: Frames) -> Tracks:
        from jdbench.trackers.detectors.background import Background

        shown = progress(frames, frames.count, f"detecting in {sequence.name}")
        return Tracks.concat(self._model.detect(shown) if "/" in name else map(Background(frames), shown))


def choose_categories(detections: Tracks, classes: Collection[str]) -> list[int]:
    """The detections' numbers for these classes."""
    wanted = {class_key(name) for name in classes} | ({"person"} if str(PEDESTRIAN) in classes else set())
    numbers = sorted({*np.unique(detections.category).tolist(), *detections.class_names})
    return [number for number in numbers if class_key(detections.class_name(number)) in wanted]


def keep_categories(detections: Tracks, categories: list[int]) -> Tracks:
    """Without any, all."""
    return detections[np.isin(detections.category, categories)] if categories else detections
