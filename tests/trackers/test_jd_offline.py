"""Tracking offline: joining, filling and smoothing."""

import numpy as np
import pytest

import jdbench
from jdbench import Frame, Status, Tracks
from jdbench.boxes import iou
from jdbench.trackers.jd import JdPlus
from jdbench.trackers.jd.smoothing import complete
from tests.support import make_mot
from tests.trackers.test_jd import BLUE, GREEN, RED, picture

LINE = np.array([(3.0 * n, 20, 20, 50) for n in range(1, 61)])
SEEN = np.array([*range(1, 26), *range(36, 61)])


def test_a_gap_is_filled_and_called_occluded():
    filled = complete(Tracks(LINE[SEEN - 1], frame=SEEN, id=7), np.zeros((60, 2)), 10)
    assert filled.box == pytest.approx(LINE, abs=0.1)
    assert (filled.status == Status.OCCLUDED).tolist() == [False] * 25 + [True] * 10 + [False] * 25


def test_a_gap_follows_the_camera():
    drift = np.random.default_rng(0).normal(0, 9, (60, 2)).cumsum(axis=0)
    shaken = LINE + np.pad(drift, ((0, 0), (0, 2)))
    assert complete(Tracks(shaken[SEEN - 1], frame=SEEN, id=7), drift, 10).box == pytest.approx(shaken, abs=0.1)


def test_jitter_is_smoothed_and_a_dance_is_neither_smoothed_nor_guessed_at():
    jittery = LINE + np.random.default_rng(0).normal(0, 1.5, LINE.shape)
    smooth = complete(Tracks(jittery, frame=range(1, 61), id=1), np.zeros((60, 2)), 10)
    assert np.abs(smooth.box - LINE).mean() < 0.6 * np.abs(jittery - LINE).mean()
    dance = LINE + np.outer(np.sin(np.arange(60) / 2), [25, 0, 0, 0])
    kept = complete(Tracks(dance[SEEN - 1], frame=SEEN, id=1), np.zeros((60, 2)), 10)
    assert kept.frame.tolist() == SEEN.tolist()
    assert iou(kept.box, dance[SEEN - 1]).min() > 0.9


@pytest.mark.parametrize(("returning", "ids"), [(RED, 2), (BLUE, 3)])
def test_one_who_comes_back_elsewhere_after_a_minute_is_known_by_colour(returning, ids):
    other, here, there = (190, 40, 30, 80), (20, 50, 30, 80), (350, 100, 30, 80)
    script = (
        [[(here, RED), (other, GREEN)]] * 20 + [[(other, GREEN)]] * 180 + [[(there, returning), (other, GREEN)]] * 20
    )
    detections = Tracks.concat(Tracks([box for box, _ in drawn], frame=n) for n, drawn in enumerate(script, 1))
    frames = (Frame(n, picture(*drawn)) for n, drawn in enumerate(script, 1))
    result = JdPlus(frame_rate=3, offline=True).link(detections, frames)
    assert np.unique(result.id).tolist() == list(range(1, ids + 1))
    assert len(result) == len(detections)


@pytest.mark.parametrize("seed", range(20))
def test_any_detections_give_sound_tracks(seed):
    random = np.random.default_rng(seed)
    frames, count = random.integers(1, 12), random.choice([0, 1, 5, 40])
    boxes = random.choice(LINE[:4], count) * random.choice([1, 1, 1, 0], (count, 1))
    detections = Tracks(boxes, frame=random.integers(1, frames + 1, count), category=random.integers(1, 3, count))
    result = JdPlus(offline=True).link(detections, (Frame(n + 1, picture()) for n in range(frames)))
    assert np.isfinite(result.box).all()
    assert result.find_repeat() is None
    assert all(len(set(track.category)) == 1 for _, track in result.by_id())


def test_only_the_offline_row_is_marked(tmp_path):
    rows = jdbench.run("jd-plus", make_mot(tmp_path / "mot"), settings={"offline": [False, True]}, db=tmp_path / "db")
    assert rows.idf1.min() > 0.9
    assert jdbench.sql("FROM entries ORDER BY tracker", tmp_path / "db").offline.tolist() == [False, True]


def test_the_terraces_nine_people_get_few_ids(real_data, tmp_path):
    settings, terrace = {"offline": [False, True]}, real_data / "multiview"
    rows = jdbench.run("jd-plus", terrace, sequences="terrace-c2", settings=settings, db=tmp_path / "db")
    online, offline = rows.query("sequence == 'ALL'").hota
    assert offline > online + 0.1
    assert (
        jdbench.sql(
            "SELECT min(n) AS n FROM (SELECT count(DISTINCT id) AS n FROM stored_boxes GROUP BY run)", tmp_path / "db"
        ).n[0]
        < 30
    )
