"""jd beside BoT-SORT, which also reads the frames, and beside C-BIoU without them. Frames are decoded beforehand."""

from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from jdbench import Frame, Tracks, open_dataset, render_scene, train
from jdbench.data.frames import NoFrames, Stated
from jdbench.trackers.catalog import load
from jdbench.trackers.detectors import detect

TRACKERS = ["jd", "jd-plus", "jd-heuristic", "botsort"]


@cache
def opening(folder, name, count):
    dataset = open_dataset(folder)
    [sequence] = (dataset.select([name]) if name else dataset).sequences
    frames, found = sequence.find_frames(), next(iter(sequence.detections.values()))()
    return frames.rate, list(zip(islice(frames.images(), count), found.by_frame(count), strict=False))


def time_tracker(benchmark, name, rate, video):
    def track():
        tracker = load(name)[0][0](frame_rate=rate)
        return sum(len(tracker.update(Frame(number, image), found)) for number, (image, found) in enumerate(video, 1))

    assert benchmark.pedantic(track, rounds=3, warmup_rounds=1) > sum(len(found) for _, found in video) / 3


@pytest.mark.parametrize("name", TRACKERS)
@pytest.mark.parametrize("video", ["TUD-Campus", "ETH-Sunnyday", "PETS09-S2L1", "MOT17-09"])
def test_real_video(benchmark, real_data, video, name):
    benchmark.group = f"jd: up to 200 frames of {video}"
    time_tracker(benchmark, name, *opening(real_data / "mot", video, 200))


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    return render_scene(tmp_path_factory.mktemp("jd") / "crowd", "plaza", size=(1920, 1080), crowd=30, frames=60)


@pytest.mark.parametrize("name", TRACKERS)
def test_crowd(benchmark, crowd, name):
    benchmark.group = "jd: 60 synthetic frames of 30 people at 1080p"
    time_tracker(benchmark, name, *opening(crowd, None, 60))


def time_on_boxes(benchmark, name, rate, absent, video):
    def track():
        tracker = load(name)[0][0](frame_rate=rate)
        return sum(len(tracker.update(Frame(number, None, absent), found)) for number, found in enumerate(video, 1))

    assert benchmark.pedantic(track, rounds=3, warmup_rounds=1) > len(video)


@pytest.mark.parametrize("name", ["jd-plus", "cbiou"])
@pytest.mark.parametrize(
    "video", ["dancetrack/dancetrack0014", "kitti-cars/KITTI-0008", "mot17/MOT17-04", "mot17/MOT17-10"]
)
def test_boxes_alone(benchmark, real_data, video, name):
    [sequence] = open_dataset(real_data / "boxes-only" / video).sequences
    frames = sequence.find_frames()
    benchmark.group = f"jd: the boxes of {sequence.name}, {frames.count} frames"
    time_on_boxes(benchmark, name, frames.rate, frames, list(detect(sequence).by_frame(frames.count)))


@pytest.mark.parametrize("name", ["jd-plus", "cbiou"])
@pytest.mark.parametrize("count", [30, 100, 300])
def test_many_objects(benchmark, count, name):
    """The image grows with the crowd, which is as dense at every size."""
    benchmark.group = f"jd: 100 synthetic frames of {count} boxes"
    random, side = np.random.default_rng(0), 150 * round(count**0.5)
    places, speeds = random.uniform(0, side, (count, 2)), random.normal(0, 1, (count, 2))
    walks = (places + speeds * frame + random.normal(0, 0.5, (count, 2)) for frame in range(100))
    video = [Tracks(np.column_stack([walk, np.tile([30, 80], (count, 1))]), score=0.9) for walk in walks]
    time_on_boxes(benchmark, name, 30, NoFrames(Path(), Stated(size=(side, side)), ""), video)


def test_adapting(benchmark, real_data, tmp_path):
    benchmark.group = "jd: train --from jd on TUD-Campus"
    arguments = real_data / "mot" / "TUD-Campus", tmp_path / "campus.safetensors"
    assert len(benchmark.pedantic(train, arguments, {"start": "jd"}, rounds=1)) > 1
