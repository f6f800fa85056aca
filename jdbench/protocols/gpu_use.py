"""Noticing that a tracker uses a GPU through torch, whether or not it was given one."""

import sys


class GpuUse:
    """`devices` are those on which torch has been seen to allocate since this was made."""

    def __init__(self) -> None:
        self.devices: list[str] = []
        self._before = _allocations()

    def look(self) -> bool:
        """Whether the first use has just been seen."""
        if self.devices:
            return False
        self.devices = [device for device, count in _allocations().items() if count > self._before.get(device, 0)]
        return bool(self.devices)

    def wait(self) -> None:
        for device in self.devices:
            sys.modules["torch"].cuda.synchronize(device)


def _allocations() -> dict[str, int]:
    """It neither imports torch nor starts CUDA."""
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    if not (cuda and cuda.is_initialized()):
        return {}
    return {f"cuda:{n}": cuda.memory_stats(n).get("allocation.all.allocated", 0) for n in range(cuda.device_count())}
