"""This process, local workers and a Dask cluster give the same scores."""

import os
import threading
import time
from functools import partial
from pathlib import Path

import pytest
import torch

import jdbench
from jdbench.runner.executors import Cluster
from tests.support import make_mot, write_tracker
from tests.trackers import toys


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options, silence_logs=50) as running:
        yield running


def scores(**options):
    return jdbench.run(f"{toys.__file__}:Jitter", "multi", **options).drop(columns="fps")


def test_all_executors_agree_and_shared_timings_are_marked(here, cluster):
    alone = jdbench.run(toys.Jitter, "multi").drop(columns="fps")
    assert not jdbench.sql("FROM runs").shared.any()
    assert alone.equals(scores(jobs=2))
    assert jdbench.sql("FROM runs").shared.all()
    assert alone.equals(scores(scheduler=cluster.scheduler_address))


def test_a_crash_on_the_cluster_fails_one_sequence(here, cluster):
    with pytest.raises(jdbench.RunFailed, match="status 7") as raised:
        jdbench.run(f"{toys.__file__}:Faulty", "multi", settings={"fault": "exit"}, scheduler=cluster.scheduler_address)
    assert raised.value.rows.sequence.tolist() == ["b"]


def test_a_killed_workers_task_goes_to_another(here, cluster):
    make_mot(here / "many", "abcd")
    victim, killed = cluster.workers[0], []

    def kill_once_busy():
        while not cluster.scheduler.workers[victim.worker_address].processing:
            time.sleep(0.01)
        os.kill(victim.pid, 9)
        killed.append(True)

    threading.Thread(target=kill_once_busy, daemon=True).start()
    rows = jdbench.run(f"{toys.__file__}:Echo", "many", settings={"pause": 0.05}, scheduler=cluster.scheduler_address)
    assert killed
    assert rows.hota.tolist() == [1] * 5


def test_a_driver_without_a_gpu_detects_on_its_cpu_for_workers_that_have_one(here, cluster, monkeypatch):
    class Detector:
        def __init__(self, device):
            given.append(device)

        def __call__(self, image):
            return [(10, 10, 30, 50, 0.9)]

    given, ask = [], Cluster.ask
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(Cluster, "ask", lambda self, what: "cuda" if isinstance(what, partial) else ask(self, what))
    scores(scheduler=cluster.scheduler_address, device="cuda", detections=Detector)
    assert set(given) == {"cpu"}


def test_a_worker_in_another_folder_reads_the_same_files_and_todays_code(here, cluster):
    Path("best.w").write_text("0")
    for shift, mota in ((0, 1), (50, -1)):
        Path("helper.py").write_text(f"SHIFT = {shift}")
        mine = write_tracker("helper.SHIFT + int(open(self.weights).read())", top="import helper")
        rows = jdbench.run(mine, "multi", settings={"weights": "best.w"}, scheduler=cluster.scheduler_address)
        assert rows.mota.tolist() == [mota] * 3
