"""Padding, capture and replay, on the CPU; and what else must hold for a GPU to compute what a CPU does."""

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from jdbench import Frame, Tracks
from jdbench.trackers.aup import Aup, AupPlus
from jdbench.trackers.graphs import Graphs
from jdbench.trackers.jd import JdFollower, JdHeuristic, JdPlus
from tests.fake_cuda import Graph, aten, use_graphs
from tests.trackers.test_aup import both, film, path

TRUTH = path((60, 150, 40, 30), (5, -3, 0.5, 0), 13)


def two_videos(tracker):
    """Five targets join, in videos of two sizes. One is lost, and then three leave."""
    videos = list(film(TRUTH, hidden=range(4, 12))), list(film(TRUTH + 30, size=(400, 300)))
    joining = {
        0: (0, TRUTH[:1]),
        1: (1, TRUTH[1] + [[30] * 4, [20, 40, 50, 9]]),
        4: (1, TRUTH[4] + [[30] * 4, [9] * 4]),
    }
    video_of, answers = [], []
    for number, frames in enumerate(zip(*videos, strict=True)):
        if video_of:
            answers.append(tracker.step([frames[video] for video in video_of]))
        if number in joining:
            video, boxes = joining[number]
            tracker.add(frames[video], boxes)
            video_of += [video] * len(boxes)
        if number == 6:
            tracker.keep(np.array([True, False, False, True, False]))
            video_of = [0, 1]
    return np.concatenate(answers)


@both
def test_padded_and_replayed_steps_give_the_plain_boxes(kind, monkeypatch):
    expected = two_videos(kind())
    use_graphs(monkeypatch)
    tracker = kind()
    np.testing.assert_allclose(two_videos(tracker), expected, atol=0.05)
    assert (Graph.captures, Graph.replays) == (4, 8)  # For 1, 4, 8 and 2 rows.
    assert not tracker.is_warming_up


def test_running_the_deep_filter_when_it_is_not_due_changes_nothing():
    skipping, masking = AupPlus(deep_every=3), AupPlus(deep_every=3)
    masking._is_plain = False
    np.testing.assert_array_equal(two_videos(masking), two_videos(skipping))
    assert not np.array_equal(two_videos(AupPlus(deep_every=1)), two_videos(AupPlus(deep_every=3)))


@both
def test_videos_in_one_batch_give_the_boxes_of_each_alone(kind):
    alone, frames = kind(), list(film(TRUTH + 30, size=(400, 300)))
    alone.add(frames[4], TRUTH[4:5] + 30)
    np.testing.assert_array_equal([alone.step(frame) for frame in frames[5:]][-1][0], two_videos(kind())[-1])


@pytest.mark.parametrize("kind", [JdPlus, JdHeuristic])
def test_jd_links_alike_with_graphs(kind, monkeypatch):
    def link(tracker):
        boxes = [
            np.array([box, box + 60, box + 90])[: frame.number % 4] for frame, box in zip(frames, TRUTH, strict=True)
        ]
        return Tracks.concat(tracker.update(frame, Tracks(some)) for frame, some in zip(frames, boxes, strict=True))

    frames = list(film(TRUTH))
    expected = link(kind())
    use_graphs(monkeypatch)
    found = link(kind())
    assert Graph.replays > 2
    assert found.id.tolist() == expected.id.tolist() != []
    np.testing.assert_allclose(found.box, expected.box, atol=1e-3)


def test_a_step_that_cannot_be_captured_is_said_once_and_runs_eagerly(monkeypatch, caplog):
    use_graphs(monkeypatch)
    graphs, calls = Graphs("cuda", True), torch.zeros(1)

    def step(values):
        calls.add_(1)
        return [values * values.max().item()]

    for count in (3, 3, 1):
        values = torch.arange(1.0, count + 1)
        assert torch.equal(graphs.run(step, values)[0][:count], values * count)
    assert calls == 3
    assert caplog.text.count("cannot be captured as a CUDA graph, so steps run eagerly") == 1


class Spectra(TorchDispatchMode):
    """How far from Hermitian each spectrum is that is turned into real values. cuFFT defines no result unless it is."""

    def __init__(self):
        super().__init__()
        self.errors = []

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        result = operation(*arguments, **(keywords or {}))
        if operation.overloadpacket in (aten.fft_irfft2, aten.fft_irfft):
            again = torch.fft.rfft2(result) if operation.overloadpacket is aten.fft_irfft2 else torch.fft.rfft(result)
            self.errors.append(float((again - arguments[0]).abs().max() / arguments[0].abs().max().clamp(min=1e-20)))
        return result


@pytest.mark.parametrize("kind", [AupPlus, JdFollower])
def test_inverse_transforms_are_given_hermitian_spectra(kind):
    frames = [
        Frame(n, np.random.default_rng(n).integers(0, 60, (240, 320, 3), np.uint8) // 2 + one.bgr // 2)
        for n, one in enumerate(film(TRUTH[:4]), 1)
    ]
    tracker = kind()
    with torch.inference_mode(), Spectra() as spectra:
        tracker.add(frames[0], TRUTH[:1])
        for frame in frames[1:]:
            tracker.step(frame)
    assert len(spectra.errors) >= 3
    assert max(spectra.errors) < 1e-5


def test_aup_has_one_canvas_under_graphs_whatever_the_targets(monkeypatch):
    use_graphs(monkeypatch)
    tracker, [frame] = Aup(), film(TRUTH[:1])
    tracker.add(frame, np.array([(9, 9, 8, 8.0)]))
    canvas = tracker._canvas
    tracker.add(frame, np.array([(9, 9, 64, 63.0), (9, 9, 190, 128)]))
    assert tracker._canvas == canvas
