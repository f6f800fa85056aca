"""tools/gpu_check.py, with the CPU as its device."""

import numpy as np
import pytest
import torch

from jdbench import Tracks
from jdbench.trackers.jd.checkpoint import Checkpoint
from jdbench.trackers.jd.stem import PACKAGED
from tests.fake_cuda import use_graphs
from tools import gpu_check

BOXES = np.array([(10, 10, 20, 40), (50, 10, 20, 40), (np.nan,) * 4])


def test_every_tracker_is_compared_and_timed(capsys, monkeypatch):
    train, weights = gpu_check.jdbench.train, []

    def keeping_weights(videos, out, **options):
        train(videos, out, **options)
        weights.append(out.read_bytes())

    monkeypatch.setattr(gpu_check.jdbench, "train", keeping_weights)
    assert gpu_check.main(["--device", "cpu", "--frames", "20", "--size", "320", "180", "--runs", "17"]) == 0
    rows = [line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines()[4:]]
    assert {row[0] for row in rows} == {"aup", "aup-plus", "jd", "jd-plus", "jd-heuristic"}
    assert {tuple(row[4:]) for row in rows} == {("1.000", "ok")}
    assert all(float(speed.replace(",", "")) > 0 for row in rows for speed in row[2:4])
    assert len(weights) == 2 and weights[0] == weights[1] != (PACKAGED / "jd.safetensors").read_bytes()


def test_a_training_that_goes_wrong_on_the_device_fails_the_check(capsys, monkeypatch, tmp_path):
    train = gpu_check.jdbench.train

    def wrong_on_the_device(videos, out, device, **options):
        train(videos, out, device="cpu", **options)
        if device != "cpu":
            checkpoint = Checkpoint.load(out)
            checkpoint.weights["jump.weigh.4.bias"][2] += 50
            out.write_bytes(checkpoint.to_bytes())

    monkeypatch.setattr(gpu_check.jdbench, "train", wrong_on_the_device)
    monkeypatch.setattr(gpu_check, "describe_machine", str)
    *_, training = gpu_check.checks(tmp_path, 20, (160, 90), 1)
    assert gpu_check.report([training], "device") == 1
    assert "DISAGREES" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("expected", "found"),
    [
        (BOXES, np.add(BOXES, (3, 0, 0, 0))),
        (BOXES, np.nan_to_num(BOXES, nan=5)),
        (Tracks(BOXES[[0, 0]], frame=[1, 2], id=1), Tracks(BOXES[[0, 0]], frame=[1, 2], id=[1, 2])),
    ],
    ids=["moved", "seen on one device", "renumbered"],
)
def test_disagreement_fails(capsys, expected, found):
    answers = iter([(expected, 1), (found, 1)])
    assert gpu_check.report([("toy", "work", lambda device: next(answers))], "cpu") == 1
    assert "DISAGREES" in capsys.readouterr().out


def test_a_failed_capture_fails_the_check(capsys, monkeypatch, tmp_path):
    def refuse(*arguments, **options):
        raise RuntimeError("not permitted")

    use_graphs(monkeypatch)
    monkeypatch.setattr(torch.cuda, "graph", refuse)
    cases = [
        case for case in gpu_check.checks(tmp_path, 20, (160, 90), 2) if case[0] == "aup" and "OPE of 1" in case[1]
    ]
    assert gpu_check.report(cases, "cpu") == 1
    without, wanted = capsys.readouterr().out.splitlines()[4:]
    assert without.endswith("| ok |") and "cannot be captured" in wanted


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_no_gpu_is_a_clear_error(capsys):
    with pytest.raises(SystemExit, match="2"):
        gpu_check.main([])
    assert "finds no such GPU" in capsys.readouterr().err
