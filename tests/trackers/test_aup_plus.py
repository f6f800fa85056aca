"""What only `aup-plus` does, on synthetic pictures whose ground truth is exact."""

import pytest
import torch
from torch.nn.functional import conv2d

import jdbench
from jdbench.boxes import iou
from jdbench.trackers.aup import AupPlus, deep, memory, redetection
from tests.support import make_otb
from tests.trackers.test_aup import answers, film, follow, path


@pytest.mark.parametrize("growth", [(1, 1), (-0.6, -0.6), (0.5, -0.3)])
def test_follows_size_and_shape(growth):
    truth = path((100, 80, 50, 50), (1, 0, *growth), 40)
    assert follow(AupPlus(), truth)[-1, 2:] == pytest.approx(truth[-1, 2:], rel=0.1)


def test_a_rate_of_0_fixes_size_or_shape():
    truth = path((100, 80, 50, 50), (1, 0, 1.5, 0.3), 10)
    (width, height), fixed = follow(AupPlus(aspect_rate=0), truth)[-1, 2:], AupPlus(aspect_rate=0, scale_rate=0)
    assert width == pytest.approx(height) and width > 53
    assert (follow(fixed, truth)[:, 2:] == 50).all()


def test_finds_a_target_that_comes_back_larger_across_the_frame_and_knows_when_it_was_away():
    truth, scene = path((40, 40, 40, 40), (0, 0, 0, 0), 75), {"size": (640, 360), "hidden": range(6, 16)}
    truth[10:] = 540, 270, 50, 50
    found = answers(AupPlus(), truth, **scene)
    assert iou(found[-1, :4], truth[-1]) > 0.75
    assert found[5:15, 4].max() < 0.5 < min(found[:5, 4].min(), found[-1, 4])
    assert iou(follow(AupPlus(recover=False), truth[:20], **scene)[-1], truth[-1]) == 0


def test_scans_reach_every_part_of_the_frame():
    doubted, frame, extent = torch.arange(1.0, 900)[:, None], torch.tensor([1920, 1080]), torch.tensor([200.0, 200.0])
    centres, _ = redetection.scan(doubted * redetection.is_scanning(doubted), torch.tensor([30.0, 50]), extent, frame)
    places = torch.cartesian_prod(torch.arange(20.0, 1920, 40), torch.arange(20.0, 1080, 40))
    assert (places[:, None] - centres).abs().amax(2).amin(1).max() < 90


def test_a_twin_is_followed_as_a_distractor_and_is_not_taken_for_the_hidden_target():
    truth, twins = path((100, 100, 30, 30), (1, 0, 0, 0), 24), path((150, 100, 30, 30), (1, 0, 0, 0), 24)
    twins[:3] += 500
    tracker = AupPlus()
    boxes = follow(tracker, truth, twins=twins, hidden=range(16, 21))
    assert iou(boxes, truth).min() > 0.6
    state = tracker._rows.columns
    strongest = state["distractors"][0, state["distractor_strengths"].argmax()]
    assert strongest.tolist() == pytest.approx(twins[-1, :2] + 15, abs=8)
    assert iou(follow(AupPlus(distractors=0), truth, twins=twins, hidden=range(16, 21)), truth).min() < 0.2


def test_regression_brings_back_a_box_that_has_drifted():
    def after(tracker):
        first, *frames = film(truth)
        tracker.add(first, truth[:1])
        with torch.inference_mode():
            tracker._rows.columns["box"] += torch.tensor([8, -6, -16, 12])
        return iou([tracker.step(frame) for frame in frames][-1][0, :4], truth[0])

    truth, slow = path((100, 80, 60, 60), (0, 0, 0, 0), 20), {"scale_rate": 1e-6, "aspect_rate": 1e-6}
    assert after(AupPlus(regression=0, **slow)) < 0.7 < 0.8 < after(AupPlus(**slow))


def test_memory_keeps_the_first_frame_and_samples_of_every_age():
    state = memory.start(dict.fromkeys(memory.ENTRIES, torch.full((2, 1, 1, 1), -1.0)))
    for number in range(1, 301):
        memory.add(state, *[torch.full((2, 1, 1), float(number))] * 3, torch.tensor([1.0, 0])[:, None, None])
    kept, ignored = state["samples"].flatten(1).tolist()
    assert kept == [299, 298, 300, 296, 272, 288, 192, 256, -1]
    assert ignored == [0] * memory.AGES + [-1]


def test_descent_reaches_the_minimum_that_autograd_confirms():
    torch.manual_seed(0)
    samples, labels, weights = torch.randn(1, 3, 144, 5), torch.rand(1, 3, 12, 12) ** 8, torch.rand(1, 3, 1, 1)
    state = {"samples": samples, "labels": labels, "sample_weights": weights, "responses": labels * 0}
    state |= {"deep_filter": torch.zeros(1, 9, 5), "preconditioner": torch.eye(5)[None]}
    learner = deep.DeepFilter(12, "cpu")
    for _ in range(60):
        learner.descend(state)
    kernel = state["deep_filter"].mT.unflatten(2, (3, 3)).flip(2, 3).requires_grad_()
    responses = conv2d(samples[0].mT.unflatten(2, (12, 12)), kernel, padding=1).transpose(0, 1)
    errors = torch.where(labels > deep.BACKGROUND, responses - labels, (responses > 0) * (responses - labels))
    ((errors**2 * weights).sum() + deep.RIDGE * weights.sum() * (kernel**2).sum()).backward()
    torch.testing.assert_close(state["responses"], responses.detach())
    assert kernel.grad.abs().max() < 0.2  # From over 10 at the start.


def test_rows_say_which_videos_trained_the_regressor(tmp_path):
    data, db = make_otb(tmp_path / "data", ["Skiing", "Woman"], 3), tmp_path / "x.duckdb"
    jdbench.run("aup-plus", data, db=db)
    assert list(jdbench.sql("SELECT trained_on FROM entries", db=db).trained_on[0]) == ["Skiing"]
