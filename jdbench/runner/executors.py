"""Where runs are executed: in this process, in local workers, or on a Dask cluster. None of them writes results."""

import math
import multiprocessing
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import cache, cached_property, partial
from pathlib import Path
from queue import LifoQueue
from typing import Any
from uuid import uuid4

from jdbench.errors import InputError
from jdbench.protocols.stepper import Advance
from jdbench.runner.devices import check_device, job_environment, resolve_device
from jdbench.runner.run import Answer, Failure, Run, RunResult, attempt
from jdbench.runner.worker import Command, Worker
from jdbench.trackers.detectors.user import SIGNAL_SECONDS
from jdbench.trackers.spec import TrackerInfo, TrackerSpec

CONNECT_SECONDS = 10
MOST_JOBS = 1024
MOST_VIDEOS = 32  # In one batch. Each has its decoder, and frames read ahead.


class Executor(ExitStack):
    """Built-in trackers and Python objects stay in this process, unless jobs or a timeout need workers."""

    def __init__(self, device: str = "auto", jobs: int = 1, timeout: float | None = None) -> None:
        super().__init__()
        if not 0 < jobs <= MOST_JOBS or not (timeout is None or timeout > 0):
            raise InputError(f"--jobs is from 1 to {MOST_JOBS}, and --timeout above 0")
        self.is_shared = jobs > 1
        self._jobs, self._command = jobs, Command(uuid4().hex, Path.cwd(), timeout)
        self._idle: LifoQueue[tuple[int, Worker]] = LifoQueue()
        self.device: Callable[[], str] = cache(lambda: self.ask(partial(resolve_device, device)))
        self.own_device = self.device  # For detectors, which run in this process.
        self._wants_gpu = check_device(device).startswith("cuda")
        workers = [Worker() for _ in range(jobs)]
        for job, worker in enumerate(workers):
            self._idle.put((job, worker))
            self.callback(worker.close)
        self._threads = self.enter_context(ThreadPoolExecutor(jobs))
        for worker in workers:  # These come first at the end.
            self.callback(worker.interrupt)

    def device_for(self, tracker: TrackerInfo) -> str:
        """A GPU that was asked for by name must be there, whoever uses it."""
        device = self.device() if tracker.takes_device or self._wants_gpu else "cpu"
        return device if tracker.takes_device else "cpu"

    def videos_at_once(self, videos: int) -> int:
        """How many of them may share a GPU's batch, with every job kept busy. A timeout is one video's."""
        return 1 if self._command.timeout else min(MOST_VIDEOS, math.ceil(videos / self._parallel()))

    def ask(self, question: Callable[[], Answer]) -> Answer:
        """Its answer on a machine that executes runs."""
        return question()

    def describe(self, spec: TrackerSpec) -> list[TrackerInfo]:
        """This process never imports a tracker that needs a worker."""
        if not spec.needs_worker:
            return spec.describe()
        if isinstance(answer := self._call(lambda advance: spec.describe(), spec, "cpu", int), Failure):
            raise InputError(str(answer) if answer.is_explained else f"{spec.label} cannot be loaded: {answer}")
        return answer

    def execute(
        self, runs: Iterable[tuple[int, Run]], advance: Callable[[int, int], object]
    ) -> Iterator[tuple[int, list[RunResult] | Failure]]:
        """Each numbered run's answer as it comes. Runs are taken only a few ahead, and `advance` gets their numbers."""
        running: dict[Future[Any], int] = {}

        def finished(leaving: int) -> Iterator[tuple[int, list[RunResult] | Failure]]:
            while len(running) > leaving:
                for future in sorted(wait(running, SIGNAL_SECONDS, FIRST_COMPLETED).done, key=running.__getitem__):
                    error = future.exception()
                    yield running.pop(future), Failure.of(error) if error else future.result()

        for number, run in runs:
            if run.spec.needs_worker or self.is_shared or self._command.timeout:
                running[self._submit(run, partial(advance, number))] = number
                yield from finished(self._capacity() - 1)
            else:
                yield from finished(0)
                yield number, attempt(run, partial(advance, number))
        yield from finished(0)

    def _parallel(self) -> int:
        return self._jobs

    def _capacity(self) -> int:
        return 2 * self._jobs

    def _submit(self, run: Run, advance: Advance) -> Future[Any]:
        return self._threads.submit(self._call, run, run.spec, run.device, advance)

    def _call(
        self, work: Callable[[Advance], Answer], spec: TrackerSpec, device: str, advance: Advance
    ) -> Answer | Failure:
        job, worker = self._idle.get()
        try:
            environment = job_environment(job, self._jobs, device)
            return worker.call(work, spec, self._command, environment, advance)
        finally:
            self._idle.put((job, worker))


class Cluster(Executor):
    """Dask sends a dead worker's run to another. Every machine must see the data and the tracker at the same paths."""

    def __init__(self, address: str, device: str, timeout: float | None) -> None:
        super().__init__(device, 1, timeout)
        self._address, self.is_shared = address, True
        self.own_device = cache(partial(resolve_device, "cpu" if check_device(device) == "cpu" else "auto"))

    def ask(self, question: Callable[[], Answer]) -> Answer:
        answer: Answer = self._client.submit(question, pure=False).result()
        return answer

    def _parallel(self) -> int:
        return int(sum(self._client.nthreads().values())) or 1

    def _capacity(self) -> int:
        """With room for workers that are still to come."""
        return max(64, 4 * self._parallel())

    def _submit(self, run: Run, advance: Advance) -> Future[Any]:
        work = partial(_call_on_cluster, run, self._command)
        future: Future[Any] = self._client.get_executor(pure=False).submit(work)
        return future

    @cached_property
    def _client(self) -> Any:
        try:
            from distributed import Client

            client = Client(self._address, timeout=CONNECT_SECONDS, set_as_default=False)
        except ImportError as error:
            raise InputError("--scheduler needs the `cluster` extra of jdbench") from error
        except (OSError, ValueError) as error:
            raise InputError(f"--scheduler {self._address}: no Dask scheduler answers there ({error})") from error
        self.callback(client.close)
        return client


_on_this_thread = threading.local()


def _call_on_cluster(run: Run, command: Command) -> list[RunResult] | Failure:
    """Each of a Dask worker's threads keeps a process."""
    multiprocessing.current_process().daemon = False  # Dask's are daemons, which may start no process.
    worker: Worker = vars(_on_this_thread).setdefault("worker", Worker())
    return worker.call(run, run.spec, command, {})
