"""`aup` and `aup-plus` on synthetic pictures whose truth is exact, and on real video."""

import cv2
import numpy as np
import pytest
import torch

from jdbench import Frame, InputError, open_dataset
from jdbench.trackers.aup import Aup, AupPlus
from tests import support
from tests.support import cli, make_otb, starts
from tests.trackers.test_jd_devices import IMAGE, Customs

both = pytest.mark.parametrize("kind", [Aup, AupPlus])


@pytest.fixture
def threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


def texture(seed, size, grains):
    coarse = np.random.default_rng(seed).integers(0, 256, (grains, grains, 3), np.uint8)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def film(boxes, size=(320, 240), hidden=(), grey=False, twins=None):
    """A patterned target on a fainter ground, and perhaps its twin in front of it."""
    ground, target = texture(1, size, 24) // 3 + 80, texture(2, (96, 96), 6)
    for number, box in enumerate(boxes):
        image = ground.copy()
        for x, y, w, h in [box] * (number not in hidden) + ([] if twins is None else [twins[number]]):
            place = np.array([[w / 96, 0, x - 0.5], [0, h / 96, y - 0.5]])
            cv2.warpAffine(target, place, size, image, borderMode=cv2.BORDER_TRANSPARENT)
        yield Frame(number + 1, image[..., [1, 1, 1]].copy() if grey else image)


def answers(tracker, truth, **scene):
    """From the second frame on."""
    first, *frames = film(truth, **scene)
    tracker.add(first, truth[:1])
    return np.concatenate(list(map(tracker.step, frames)))


def follow(tracker, truth, **scene):
    return np.concatenate([truth[:1], answers(tracker, truth, **scene)[:, :4]])


def path(start, change, frames):
    return np.add(start, np.outer(np.arange(frames), change), dtype=float)


@both
@pytest.mark.parametrize(
    ("start", "change", "scene", "tolerance"),
    [
        ((60, 150, 40, 30), (5, -3, 0, 0), {}, 1.5),
        ((60, 150, 40, 30), (5, -3, 0, 0), {"grey": True}, 1.5),
        ((100, 100, 6, 6), (1, 1, 0, 0), {}, 1.5),
        ((300, 200, 400, 400), (21, 14, 0, 0), {"size": (1920, 1080)}, 12),
        ((-12, 90, 48, 48), (4, 0, 0, 0), {}, 4),
    ],
    ids=["plain", "grey", "6 pixels", "400 pixels in 1080p", "entering"],
)
def test_follows_a_target(kind, start, change, scene, tolerance):
    truth = path(start, change, 12)
    assert np.abs(follow(kind(), truth, **scene) - truth).max() <= tolerance


@both
def test_a_target_that_leaves_the_image_is_not_visible(kind):
    truth = path((260, 100, 40, 40), (6, 0, 0, 0), 50)
    boxes = follow(kind(), truth)
    assert np.abs(boxes - truth)[:5].max() < 3
    assert np.isnan(boxes[10:, 0]).any()


@pytest.mark.parametrize(("kind", "end"), [(Aup, 22), (AupPlus, 42)])
def test_a_hidden_target_is_not_visible_until_it_is_back(kind, end):
    truth = path((100, 100, 40, 40), (0, 0, 0, 0), end + 8)
    boxes = follow(kind(), truth, hidden=range(8, end))
    assert np.isnan(boxes[end - 3 : end]).all()
    assert np.abs(boxes - truth)[end + 4 :].max() < 3


@both
@pytest.mark.parametrize(
    "image", [np.zeros((40, 40, 3), np.uint8), IMAGE[:1, :1].copy(), IMAGE], ids=["black", "dot", "noise"]
)
def test_odd_boxes_and_pictures_give_boxes_or_not_visible(kind, image):
    tracker = kind()
    odd = [
        (5, 5, 1, 1),
        (5, 5, 0.02, 0.02),
        (0, 0, 1, 900),
        (-900, -900, 20, 20),
        (-9e4, -9e4, 1e5, 1e5),
        (0, 0, 40, 40),
    ]
    tracker.add(Frame(1, image), np.array(odd, float))
    for number in range(2, 5):
        tracker.step(Frame(number, image))
        assert all(column.isfinite().all() for column in tracker._rows.columns.values())


@both
@pytest.mark.parametrize("box", [(1, 1, 0, 5), (1, 1, 5, -5), (np.nan, 1, 5, 5), (1, 1, 1e30, 5)])
def test_a_bad_start_box_is_refused(kind, box):
    with pytest.raises(InputError, match=r"frame 3: cannot start from the box .* positive width and height"):
        kind().add(Frame(3, IMAGE), np.array([box], float))


@both
def test_too_few_frames_for_the_targets_are_refused(kind):
    tracker = kind(device=torch.device("cpu"))
    tracker.add(Frame(1, IMAGE), path((5, 5, 20, 30), (3, 2, 0, 0), 2))
    with pytest.raises(InputError, match="given 1 frames for 2 targets"):
        tracker.step([Frame(2, IMAGE)])


@pytest.mark.parametrize("setting", ["aup.radius=0", "aup.radius=5000", "aup.rho=-1", "aup-plus.context=0"])
def test_a_bad_parameter_is_refused(tmp_path, setting):
    tracker, name = setting.partition("=")[0].split(".")
    data = make_otb(tmp_path / "otb", "a", 3)
    answer = cli("run", "--tracker", tracker, "--dataset", data, "--set", setting, "--db", tmp_path / "x.duckdb")
    assert answer.status == 2
    assert f"{name} is" in answer.err
    assert "set it to between" in answer.err


@both
@pytest.mark.parametrize("count", [1, 3])
def test_a_batch_gives_the_boxes_of_its_runs_one_by_one(kind, count, threads):
    """Targets of many sizes join at different frames, and leave."""
    threads(count)
    frames = list(film(path((60, 150, 40, 30), (5, -3, 0.5, 0), 8)))
    random = np.random.default_rng(0)
    boxes = np.hstack([random.uniform(0, 160, (11, 2)), random.uniform(5, 100, (11, 2))])
    boxes = boxes[boxes[:, 2].argsort()]
    batch = kind()
    batch.add(frames[0], boxes[:5])
    batch.step(frames[1])
    batch.add(frames[1], boxes[5:])
    batch.step(frames[2])
    batch.keep(np.arange(11) != 3)
    for frame in frames[3:]:
        batch.step(frame)
    assert torch.get_num_threads() == count
    threads(2)
    for row, target in enumerate(np.delete(np.arange(11), 3)):
        alone, first = kind(), int(target >= 5)
        alone.add(frames[first], boxes[target, None])
        for frame in frames[first + 1 :]:
            alone.step(frame)
        own = ("likelihood", "transition", "mean_match") if kind is Aup else ("confidence", "filter", "deep_filter")
        for name in ("box", "visible", *own):
            assert torch.equal(alone._rows.columns[name][0], batch._rows.columns[name][row]), name


@both
def test_a_step_is_one_upload_one_batch_and_one_wait(kind):
    operations = []
    for count in (2, 3, 40):  # The first also makes constants.
        tracker = kind(device="meta")
        with Customs() as customs:
            for number in (1, 2):
                tracker.add(Frame(number, IMAGE), path((5, 5, 20 * number, 30), (3, 2, 1, 1), count))
            tracker.keep(np.arange(2 * count) > 0)
        assert (customs.frames_up, customs.waits) == (2, 0)
        with Customs() as customs:
            assert tracker.step(Frame(3, IMAGE)).shape == (2 * count - 1, 4 if kind is Aup else 5)
        assert (customs.frames_up, customs.waits) == (1, 1)
        operations.append(customs.operations)
    assert operations[1] == operations[2]


@both
def test_real_runs_are_the_same_in_a_batch(kind, real_data):
    [sequence] = open_dataset(real_data / "otb").select(["Football1"]).sequences
    frames, [target] = sequence.find_frames(), sequence.targets()
    runs = [start for protocol in ("sre", "tre") for start in starts(target, protocol, frames.size, frames.count)[::4]]
    together = support.follow(kind(), frames, runs)
    for run, boxes in list(zip(runs, together, strict=True))[::3]:
        np.testing.assert_array_equal(support.follow(kind(), frames, [run])[0], boxes)


@pytest.mark.parametrize(("tracker", "least"), [("aup", 0.6), ("aup-plus", 0.72)])
def test_quality_on_real_video(real_data, tmp_path, tracker, least):
    data = "--dataset", real_data / "otb", "--sequences", "Couple,Crossing,Man"
    rows = cli("run", "--tracker", tracker, *data, "--db", tmp_path / "x.duckdb", "--format", "json").rows
    assert next(row["auc"] for row in rows if row["sequence"] == "ALL") > least
