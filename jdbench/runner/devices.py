"""Choosing between the CPU and CUDA, and sharing a machine among jobs."""

import os
import platform
import re
from functools import cache
from itertools import islice
from pathlib import Path

from jdbench.errors import InputError, log, unknown

THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


def check_device(name: str) -> str:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", name.casefold()):
        raise unknown("device", name, ("auto", "cpu", "cuda", "cuda:N"))
    return name.casefold()


def resolve_device(name: str) -> str:
    """`auto` is the first GPU that torch can use, or else the CPU. Asking for any other GPU is an error."""
    if (name := check_device(name)) == "cpu":
        return name
    import torch

    count, asked = torch.cuda.device_count(), name.partition(":")[2]
    if name != "auto" and int(asked or 0) >= count:
        raise InputError(f"--device {name}: torch {torch.__version__} finds no such GPU; use --device cpu or auto")
    candidates = [int(asked)] if asked else range(count)
    if (first := next((index for index in candidates if not _fault(index)), None)) is not None:
        return f"cuda:{first}" if first or asked else "cuda"
    if count:
        cause = f"torch {torch.__version__} cannot use GPU {candidates[0]} ({_fault(candidates[0])})"
        if name != "auto":
            raise InputError(f"--device {name}: {cause}; install a build that supports it, or use --device cpu")
        log.warning(f"{cause}, so the CPU is used")
    return "cpu"


@cache
def _fault(index: int) -> str | None:
    """Why a kernel does not run on this GPU, if it does not: a driver may see one that the build has no code for."""
    import torch

    try:
        torch.ones(1, device=f"cuda:{index}").add_(1).item()
    except RuntimeError as error:
        return str(error).partition("\n")[0]
    return None


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def job_environment(job: int, jobs: int, device: str) -> dict[str, str]:
    """The variables that give one of several jobs its share of the cores and, in turn, one of the usable GPUs."""
    threads = dict.fromkeys(THREAD_VARIABLES, str(max(1, cores() // jobs))) if jobs > 1 else {}
    if device != "cuda" or jobs == 1:
        return threads
    import torch

    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    usable = (index for index in range(torch.cuda.device_count()) if not _fault(index))
    gpus = [visible.split(",")[index] if visible else str(index) for index in islice(usable, jobs)]
    return threads | {"CUDA_VISIBLE_DEVICES": gpus[job % len(gpus)]}


@cache
def describe_machine(device: str) -> str:
    """The hardware that a timing belongs to."""
    if device != "cpu":
        import torch

        return torch.cuda.get_device_name(device)
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{model[1] if model else platform.processor() or platform.machine()}, {cores()} cores"
