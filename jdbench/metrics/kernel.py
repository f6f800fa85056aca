"""Loops that numba compiles, once there is enough work to repay loading it."""

from collections.abc import Callable
from functools import cached_property
from threading import Lock
from typing import Any

# Loading numba and its cached code takes as long as interpreting about four times this many boxes.
INTERPRETED_BOXES = 6_000


class Kernel:
    """The same function either way. `callees` are the functions that it calls."""

    boxes = 0  # That all kernels have been given so far.
    _loading = Lock()

    def __init__(self, function: Callable[..., Any], *callees: Callable[..., Any]) -> None:
        self._function, self._callees = function, callees

    def ready_for(self, boxes: int) -> Callable[..., Any]:
        Kernel.boxes += boxes
        if Kernel.boxes <= INTERPRETED_BOXES:
            return self._function
        with Kernel._loading:
            return self._compiled

    @cached_property
    def _compiled(self) -> Callable[..., Any]:
        import numba.extending

        from jdbench.utils.jit import jit

        for callee in self._callees:
            numba.extending.register_jitable(callee)
        return jit(self._function)
