"""From a tracker's name to its classes: built in, registered by a package, or in a user's module or file."""

import importlib
import inspect
import pkgutil
import sys
from functools import cache
from importlib.metadata import entry_points
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Any

from jdbench.errors import InputError, is_users, unknown, where
from jdbench.trackers.seeding import seeded, watch_generators
from jdbench.utils.hashing import bytes_hash, digest, files_hash, own_code

ENTRY_POINTS = "jdbench.trackers"
OPENCV = "opencv-"

# Import paths, so that naming one tracker imports no other. A name with two has a class of each kind.
BUILT_IN: dict[str, tuple[str, ...]] = {
    "aup": ("jdbench.trackers.aup:Aup",),
    "aup-plus": ("jdbench.trackers.aup:AupPlus",),
    "jd": ("jdbench.trackers.jd:Jd", "jdbench.trackers.jd:JdFollower"),
    "jd-plus": ("jdbench.trackers.jd:JdPlus", "jdbench.trackers.jd:JdPlusFollower"),
    "jd-heuristic": ("jdbench.trackers.jd:JdHeuristic",),
    "ssp": ("jdbench.trackers.baselines.ssp:Ssp",),
    "sort": ("jdbench.trackers.baselines.peers:Sort",),
    "bytetrack": ("jdbench.trackers.baselines.peers:ByteTrack",),
    "ocsort": ("jdbench.trackers.baselines.peers:OcSort",),
    "botsort": ("jdbench.trackers.baselines.peers:BotSort",),
    "cbiou": ("jdbench.trackers.baselines.peers:CBiou",),
}


def built_in_name(name: str) -> str | None:
    """The catalogue's spelling of a built-in name: `OC-SORT` is `ocsort`."""
    if name.casefold().startswith(OPENCV):
        return name.casefold()
    bare = name.casefold().replace("-", "").replace("_", "")
    return next((known for known in BUILT_IN if known.replace("-", "") == bare), None)


@cache
def load(name: str, text: bytes | None = None) -> tuple[list[Any], str]:
    """The classes, functions or objects that a name stands for, and a hash of their code.

    `text` is the content of a file that the name begins with. A process is for one user's tracker only.
    """
    if name.startswith(OPENCV):
        from jdbench.trackers.baselines import opencv

        return [opencv.tracker_class(name.removeprefix(OPENCV))], own_code()
    if name in BUILT_IN:
        return [pkgutil.resolve_name(path) for path in BUILT_IN[name]], own_code()
    place, _, attribute = _registered(name).rpartition(":")
    before = set(sys.modules)
    try:
        with seeded(0):
            module = _import(place) if text is None else _run_file(Path(place), text)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot be loaded: {type(error).__name__}: {error}{where(error)}", place) from error
    if not hasattr(module, attribute):
        classes = [name for name, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
        raise unknown(f"class in {place}", attribute, classes)
    files = {name: inspect.getattr_static(sys.modules[name], "__file__", "") for name in sys.modules.keys() - before}
    own = sorted(name for name, file in files.items() if isinstance(file, str) and is_users(file))
    watch_generators(sys.modules[name] for name in own)
    imported = sorted(files_hash([files[name]]) for name in own if files[name] != place)
    return [getattr(module, attribute)], digest(bytes_hash([text or b""]), imported)


def _registered(name: str) -> str:
    if ":" in name:
        return name
    if name.endswith(".py"):
        raise InputError(f"{name}: name the class too, as in {name}:MyTracker")
    registered = entry_points(group=ENTRY_POINTS)
    if name not in registered.names:
        raise unknown("tracker", name, [*BUILT_IN, f"{OPENCV}NAME", *sorted(registered.names), "FILE.py:CLASS"])
    return registered[name].value


def _import(name: str) -> ModuleType:
    sys.path.insert(0, str(Path.cwd()))
    return importlib.import_module(name)


def _run_file(path: Path, text: bytes) -> ModuleType:
    """Run it as Python would run a script, or a package's module, so that it can import its neighbours."""
    packages = list(takewhile(lambda folder: (folder / "__init__.py").is_file(), path.parents))
    module = ModuleType(f"jdbench_tracker_{path.stem}")
    module.__file__, module.__package__ = str(path), ".".join(folder.name for folder in reversed(packages))
    sys.modules[module.__name__], sys.argv = module, [str(path)]
    sys.path[:0] = dict.fromkeys([str(path.parents[len(packages)]), str(path.parent)])
    exec(compile(text, path, "exec"), vars(module))
    return module
