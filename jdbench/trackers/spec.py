"""A tracker with its settings and seed, which is one row of a leaderboard: how to make it, and what identifies it."""

import inspect
import json
import os
import re
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from jdbench.data.frames import DEFAULT_RATE
from jdbench.errors import InputError, unknown, where
from jdbench.protocols.stepper import Interface
from jdbench.trackers import catalog
from jdbench.trackers.adapters import OneByOne
from jdbench.trackers.interfaces import interface_of, keywords
from jdbench.trackers.seeding import reseed, seeded
from jdbench.utils.hashing import digest, files_hash

CONTEXT = ("device", "frame_rate", "seed")  # What the runner passes to a constructor that names it.
WEIGHTS_KEY = re.compile(r".*(weights?|model|checkpoint|ckpt|config|cfg)_?(path|file|dir|folder|name)?", re.IGNORECASE)
STATED = ""  # In place of a file, for the weights that `provenance` gives.
WEIGHTS_SUFFIXES = (".pt", ".pth", ".pth.tar", ".ckpt", ".safetensors", ".onnx", ".engine", ".pb", ".bin", ".h5")


@dataclass(frozen=True)
class TrackerInfo:
    """What loading a tracker tells of it."""

    interface: Interface
    takes_device: bool
    mixes_videos: bool  # Whether `step` takes a frame for each target.
    parameters: str  # As JSON, defaults included.
    code: str | None  # A hash,
    weights: dict[str, str]  # and one for each file.
    trained_on: list[dict[str, str]]
    runs_users_code: bool  # Through a parameter.

    @property
    def weights_hash(self) -> str | None:
        return self.weights.get(STATED) or (digest(list(self.weights.values())) if self.weights else None)


@dataclass(frozen=True)
class TrackerSpec:
    name: str
    source: Any  # A name for `catalog.load`, or a class, a function that makes a tracker, or an object to copy.
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    suffix: str = ""  # What tells its row from the same tracker's others, such as `[gate=8]`.
    spelling: str = ""  # The source as `--tracker` takes it, if it can.
    is_renamed: bool = False
    text: bytes | None = None  # Of its file when the command began, so that an edit cannot reach a later run.

    @property
    def label(self) -> str:
        return self.name + self.suffix

    @property
    def is_built_in(self) -> bool:
        return isinstance(self.source, str) and catalog.built_in_name(self.source) == self.source

    @property
    def needs_worker(self) -> bool:
        """Whether it is code that may crash, hang or print, and that another process can load by name."""
        return isinstance(self.source, str) and self.source not in catalog.BUILT_IN

    def describe(self) -> list[TrackerInfo]:
        """Of each of its classes. This runs the tracker's code."""
        found = []
        for maker in self._load()[0]:
            self._check_settings(maker)
            is_function = callable(maker) and not inspect.isclass(maker) and not _is_object(maker)
            example = self._example(maker) if is_function or self.is_built_in else maker
            if (interface := interface_of(example)) is None:
                raise InputError(
                    f"{self.label} is not a tracker: it needs init(image, box) and update(image), or add, step and "
                    "keep (single-object); or update(frame, detections), or link(detections) (multi-object)"
                )
            found.append(self._info(maker, interface))
        return found

    def identify(self, interface: Interface) -> TrackerInfo:
        """As `describe`, for the code and weights that a run would use now."""
        return self._info(self._maker(interface), interface)

    def build(self, interface: Interface, device: str, frame_rate: float) -> Any:
        """A new tracker with one of the interfaces in `interfaces.py`."""
        make = partial(self._make, self._maker(interface), device, frame_rate)
        return OneByOne(make) if interface is Interface.PLAIN else make()

    def _load(self) -> tuple[list[Any], str | None]:
        return catalog.load(self.source, self.text) if isinstance(self.source, str) else ([self.source], None)

    def _maker(self, interface: Interface) -> Any:
        first, *others = self._load()[0]
        return next((maker for maker in others if interface_of(maker) is interface), first)

    def _make(self, maker: Any, device: str, frame_rate: float) -> Any:
        reseed()
        if _is_object(maker):
            return deepcopy(maker)
        context = zip(CONTEXT, (device, frame_rate, self.seed), strict=True)
        return maker(**{key: value for key, value in context if key in keywords(maker)} | dict(self.settings))

    def _example(self, maker: Any) -> Any:
        try:
            with seeded(self.seed):
                return self._make(maker, "cpu", DEFAULT_RATE)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{self.label} cannot be made: {type(error).__name__}: {error}{where(error)}") from error

    def _info(self, maker: Any, interface: Interface) -> TrackerInfo:
        named = _parameters(maker)
        defaults = {key: one.default for key, one in named.items() if one.default is not one.empty}
        parameters = {key: value for key, value in defaults.items() if key not in CONTEXT} | dict(self.settings)
        stated = maker.provenance(parameters) if hasattr(maker, "provenance") else {}
        files = (file for key, value in parameters.items() for file in _weights_files(key, value))
        weights = {STATED: stated["weights"]} if stated.get("weights") else {str(f): files_hash([f]) for f in files}
        described = json.dumps(parameters, sort_keys=True, default=_describe)
        trained_on, runs_users_code = stated.get("trained_on", []), stated.get("runs_users_code", False)
        abilities = "device" in named, bool(getattr(maker, "mixes_videos", False))
        return TrackerInfo(interface, *abilities, described, self._load()[1], weights, trained_on, runs_users_code)

    def _check_settings(self, maker: Any) -> None:
        named = _parameters(maker)
        open_ended = any(one.kind is one.VAR_KEYWORD for one in named.values())
        for key, value in self.settings.items():
            if key not in named and not open_ended:
                raise unknown(f"parameter of {self.label}", key, [key for key in named if key not in CONTEXT])
            if key in named and not _fits(value, named[key].default, strict=self.is_built_in):
                raise InputError(f"{self.label}: {key} takes a value like {named[key].default!r}, not {value!r}")
        for key, one in named.items():
            variadic = one.kind in (one.VAR_KEYWORD, one.VAR_POSITIONAL)
            if one.default is one.empty and not variadic and key not in (*self.settings, *CONTEXT):
                raise InputError(f"{self.label} needs a value for {key}; give one with --set {key}=VALUE")


def _is_object(maker: Any) -> bool:
    return not inspect.isclass(maker) and interface_of(maker) is not None


def _parameters(maker: Any) -> dict[str, inspect.Parameter]:
    return {} if _is_object(maker) else keywords(maker)


def _fits(value: Any, default: Any, *, strict: bool) -> bool:
    """Whether a value is of its default's kind. Only a built-in tracker's integer is known to mean an integer."""
    if isinstance(default, bool):
        return value in (True, False)
    if isinstance(default, int | float) and value is not None:
        return not isinstance(value, str) and not (strict and isinstance(default, int) and isinstance(value, float))
    return True


def _weights_files(key: str, value: Any) -> list[Path]:
    """Other files that a parameter names may be the tracker's own logs."""
    if not isinstance(value, str | Path) or not (WEIGHTS_KEY.fullmatch(key) or str(value).endswith(WEIGHTS_SUFFIXES)):
        return []
    if value and os.path.isdir(value):  # noqa: PTH112 (unlike Path's, it never raises)
        found = (path for pattern in ("*", "*/*", "*/*/*") for path in Path(value).glob(pattern))
        return sorted(path for path in found if path.name.endswith(WEIGHTS_SUFFIXES) and path.is_file())
    return [Path(value)] if os.path.isfile(value) else []  # noqa: PTH113


def _describe(value: Any) -> str:
    return str(value) if isinstance(value, Path) else getattr(value, "__name__", type(value).__name__)
