"""Compiling loops with numba, and keeping the machine code."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba

from jdbench.utils.cache import cache_root, is_writable
from jdbench.utils.hashing import bytes_hash, read_pieces

Function = TypeVar("Function", bound=Callable[..., Any])


def jit(function: Function) -> Function:
    """Compiled on its first call. It may call others of its folder.

    numba would notice a change to the function's own file only, so the folder's hash goes into the cached name.
    """
    config: Any = numba.config
    if not (config.CACHE_DIR or is_writable(Path(__file__).with_name("__pycache__"))):
        config.CACHE_DIR = str(cache_root() / "numba")
    can_cache = not config.CACHE_DIR or is_writable(Path(config.CACHE_DIR))
    function.__qualname__ = f"{function.__name__}_{_code_hash(Path(function.__code__.co_filename).parent)}"
    compiled: Any = numba.njit(function, cache=can_cache, nogil=True, error_model="numpy")
    return compiled


@cache
def _code_hash(folder: Path) -> str:
    return bytes_hash(read_pieces(sorted(folder.glob("*.py"))))
