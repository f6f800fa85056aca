"""Choosing a GPU, timing work on one, and filling it with several videos. All of it with stand-ins."""

from functools import cache

import numpy as np
import pytest
import torch

import jdbench
from jdbench import InputError, RunFailed, Tracks
from jdbench.runner import devices, executors
from tests.fake_cuda import Gpu
from tests.support import make_otb


@pytest.fixture
def gpus(monkeypatch):
    """Makes torch see one GPU for each entry, on which a kernel runs if that is true."""

    def install(*usable):
        def ones(size, device):
            if not usable[torch.device(device).index]:
                raise RuntimeError("CUDA error: no kernel image is available\nFor debugging consider more")
            return torch.zeros(size)

        monkeypatch.setattr(torch, "ones", ones)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(usable))
        monkeypatch.setattr(devices, "_fault", cache(devices._fault.__wrapped__))

    return install


@pytest.mark.parametrize(
    ("usable", "chosen"), [((), "cpu"), ((False,), "cpu"), ((True, False), "cuda"), ((False, True), "cuda:1")]
)
def test_auto_takes_the_first_gpu_that_runs_a_kernel(gpus, caplog, usable, chosen):
    gpus(*usable)
    assert devices.resolve_device("auto") == chosen
    assert ("no kernel image is available), so the CPU is used" in caplog.text) == (usable == (False,))


def test_a_named_gpu_that_runs_no_kernel_is_refused(gpus):
    gpus(True, False)
    with pytest.raises(InputError, match=r"cannot use GPU 1 \(CUDA error: no kernel image is available\); install"):
        devices.resolve_device("cuda:1")


def test_jobs_divide_the_cores_and_take_the_usable_gpus_in_turn(gpus, monkeypatch):
    gpus(True, False, True)
    monkeypatch.setattr(devices, "cores", lambda: 16)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,4,5")
    environments = [devices.job_environment(job, 3, "cuda") for job in range(3)]
    shares = [(one["OMP_NUM_THREADS"], one["CUDA_VISIBLE_DEVICES"]) for one in environments]
    assert shares == [("5", "3"), ("5", "5"), ("5", "3")]


def test_a_tracker_that_takes_a_gpu_by_itself_is_recorded_and_timed_on_it(here, monkeypatch):
    gpu = Gpu(monkeypatch)

    class Still:
        def init(self, image, box):
            self.box = box

        def update(self, image):
            gpu.launch(0.25)
            return self.box

    assert jdbench.run(Still, "single", device="cpu").fps.tolist() == pytest.approx([4] * 3)
    assert set(jdbench.sql("FROM runs SELECT device || ', ' || machine AS x").x) == {"cuda:1, the GPU at cuda:1"}


def test_a_tracker_that_leaves_the_gpu_alone_is_recorded_on_the_cpu(here, monkeypatch):
    Gpu(monkeypatch)
    jdbench.run("aup", "single", device="cpu")
    assert set(jdbench.sql("FROM runs").device) == {"cpu"}


@pytest.mark.parametrize("says_so", [False, True])
def test_planning_for_a_new_shape_is_not_timed(here, monkeypatch, says_so):
    gpu = Gpu(monkeypatch)

    class Planner:
        """Its shape is its number of targets or, if it says when it plans, something that nobody else sees."""

        def __init__(self):
            self.boxes, self.planned = np.empty((0, 4)), set()

        def add(self, frame, boxes):
            self.boxes = np.vstack([self.boxes, boxes])
            gpu.launch(0.5 * len(boxes))

        def keep(self, targets):
            self.boxes = self.boxes[targets]

        def step(self, frame):
            shape = frame.number // 5 if says_so else len(self.boxes)
            self.is_warming_up = says_so and shape not in self.planned
            gpu.launch(0.5 * len(self.boxes) + 1000 * (shape not in self.planned))
            self.planned.add(shape)
            return self.boxes

    assert jdbench.run(Planner, "single", protocol="tre", device="cpu").fps.tolist() == pytest.approx([2] * 3, rel=0.02)


def test_planning_for_a_new_number_of_detections_is_not_timed(here, monkeypatch):
    gpu = Gpu(monkeypatch)

    class Planner:
        def __init__(self):
            self.planned = set()

        def update(self, frame, detections):
            gpu.launch(0.5 + 1000 * (len(detections) not in self.planned))
            self.planned.add(len(detections))
            return Tracks()

    def detector(image):
        return [(10 + 30 * n, 10, 30 + 30 * n, 50, 0.9) for n in range(next(counts) % 3)]

    counts = iter(range(1000))
    assert jdbench.run(Planner, "multi", detections=detector, device="cpu").fps.tolist() == pytest.approx([2] * 3)


class Odd:
    """Finds what differs from the ground in `make_otb`'s videos, and notes how many videos each step had."""

    mixes_videos, batches = True, None

    def __init__(self, device):
        self.count = 0

    def add(self, frame, boxes):
        self.count += len(boxes)

    def keep(self, targets):
        self.count = targets.sum()

    def step(self, frame):
        frames = frame if isinstance(frame, list) else [frame] * self.count
        self.batches.append(len(set(frames)))
        return np.array([(*np.argwhere((one.bgr != one.bgr[0, 0]).any(2))[0][::-1], 20, 30) for one in frames], float)


@pytest.fixture
def on_a_gpu(here, monkeypatch):
    monkeypatch.setattr(executors, "resolve_device", str)
    monkeypatch.setattr("jdbench.runner.run.describe_machine", str)
    monkeypatch.setattr(executors, "MOST_VIDEOS", 3)
    monkeypatch.setattr(Odd, "batches", [])
    make_otb(here / "many", "abc", 22)
    make_otb(here / "many", "de", 26)


def test_a_gpus_batch_holds_several_videos_and_gives_each_ones_boxes(on_a_gpu):
    def run(device):
        Odd.batches.clear()
        return jdbench.run(Odd, "many", protocol="ope,tre", device=device), set(Odd.batches)

    (alone, sizes_alone), (together, sizes) = run("cpu"), run("cuda")
    assert (sizes_alone, sizes) == ({1}, {2, 3})
    assert together.drop(columns="fps").equals(alone.drop(columns="fps"))
    assert (together.auc > 0.9).all() and (together.fps > 0).all()


def test_a_bad_video_fails_no_other_in_its_batch(on_a_gpu, here):
    sorted((here / "many" / "d" / "img").iterdir())[9].write_bytes(b"no picture")
    with pytest.raises(RunFailed) as raised:
        jdbench.run(Odd, "many", device="cuda")
    assert raised.value.rows.sequence.tolist() == list("abce")
    assert max(Odd.batches) == 3
