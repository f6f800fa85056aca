"""`jdbench run`: protocols, any tracker, and doing only what is missing."""

import copy
import os
import shlex
import shutil
import time
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import jdbench
from jdbench.data.benchmarks.motchallenge import video_key
from jdbench.data.images import Images
from jdbench.data.media import open_frames
from jdbench.data.video import Video
from jdbench.utils import hashing
from tests.support import cli, make_mot, pick, trackeval_scores, write_rows
from tests.trackers import toys
from tests.trackers.toys import Echo, Jitter, Stay

MOT_KEYS = (
    "mota motp moda modp tp fp fn idsw frag mt pt ml idf1 idp idr hota deta assa loca vis_acc vis_bacc occ_recall"
)


def stored_runs():
    return int(jdbench.sql("SELECT count(*) AS runs FROM stored_runs").runs[0])


def test_rows_follow_the_contract(here):
    rows = cli("run", "--tracker", f"{toys.__file__}:Echo", "--dataset", "multi", "--format", "json").rows
    assert [row["sequence"] for row in rows] == ["a", "b", "ALL"]
    assert list(rows[0])[:27] == ["tracker", "dataset", "protocol", "sequence", "rules", *MOT_KEYS.split()]
    expected = {
        "tracker": "Echo",
        "dataset": "multi",
        "hota": 1,
        "tp": 48,
        "vis_acc": 21 / 24,
        "occ_recall": 0,
        "frames": 24,
    }
    assert pick(rows[-1], expected) == expected
    assert jdbench.sql("SELECT x FROM boxes WHERE sequence = 'b' AND frame = 2 ORDER BY id").x.tolist() == [12, 62]


def test_all_protocols_share_one_decode(here, monkeypatch):
    class Looks(Stay):
        def step(self, frame):
            assert frame.bgr.shape == (96, 160, 3)
            return super().step(frame)

    read, opened = Images.read, []
    monkeypatch.setattr(Images, "read", lambda images, index: opened.append(index) or read(images, index))
    rows = jdbench.run(Looks, "single", sequences="a", protocol="ope,tre", settings={"speed": 1}).query(
        "sequence == 'ALL'"
    )
    assert sorted(opened) == list(range(24))
    assert rows.auc.tolist() == pytest.approx([20 / 21] * 2)
    assert rows.frames.tolist() == [24, 24 + 23 + 22 + 21 + 20]


def test_a_batch_gives_what_its_protocols_give_alone(here):
    together = jdbench.run(Stay, "single", protocol="ope,sre,tre")
    alone = pd.concat([jdbench.run(Stay, "single", protocol=one, force=True) for one in ("ope", "sre", "tre")])
    assert together.auc.tolist() == alone.auc.tolist()
    assert together.auc.nunique() >= 3


def test_every_true_track_is_a_target(here):
    rows = jdbench.run(Stay, "multi", protocol="ope", settings={"speed": 1})
    assert rows.sequence.tolist() == ["a/1", "a/2", "b/1", "b/2", "ALL"]
    assert set(rows.success50) == {1}


def test_not_visible_is_stored_and_scored_as_the_previous_box(here):
    class Blind(Stay):
        def step(self, frame):
            return np.full_like(self.boxes, np.nan)

    assert jdbench.run(Blind, "single").auc.tolist() == jdbench.run(Stay, "single").auc.tolist()
    assert jdbench.sql("FROM boxes WHERE tracker = 'Blind' AND status = 'invisible'").shape[0] == 46


class Got10kStyle:
    def init(self, image, box):
        assert isinstance(image, Image.Image)
        assert image.getpixel((0, 0)) == (40, 120, 200)
        self.box, self.first = box, image

    def update(self, image):
        assert np.asarray(image).shape == (96, 160, 3)
        assert copy.deepcopy(self.first).crop((0, 0, 4, 4)).convert("L").size == (4, 4)
        self.box[0] += 1
        return self.box


class OpenCvStyle:
    def init(self, image, box):
        assert image[0, 0].tolist() == [200, 120, 40]
        assert all(isinstance(side, int) for side in box)
        self.box = box

    def update(self, image):
        self.box = (self.box[0] + 1, *self.box[1:])
        return True, self.box


@pytest.mark.parametrize("tracker", [Got10kStyle, OpenCvStyle, Got10kStyle(), lambda: OpenCvStyle()])
def test_plain_classes_work_unchanged(here, tracker):
    assert jdbench.run(tracker, "single", protocol="tre").auc.tolist() == pytest.approx([20 / 21] * 3)


def test_modules_and_entry_points_are_trackers(here, monkeypatch):
    shutil.copy(toys.__file__, here / "my_toys.py")
    (info := here / "toys-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: toys\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[jdbench.trackers]\nechoing = my_toys:Echo\n")
    monkeypatch.syspath_prepend(here)
    rows = jdbench.run("my_toys:Echo,echoing", "multi").query("sequence == 'ALL'")
    assert dict(zip(rows.tracker, rows.hota, strict=True)) == {"Echo": 1, "echoing": 1}


def test_sweeps_and_seeds_make_rows_of_their_own(here):
    swept = cli(
        "run", "--tracker", "ssp", "--dataset", "multi", "--set", "ssp.track_cost=1,1e3", "--format", "json"
    ).rows
    assert [(row["tracker"], row["tp"]) for row in swept[2::3]] == [
        ("ssp[track_cost=1]", 48),
        ("ssp[track_cost=1000.0]", 0),
    ]
    seeded = jdbench.run(Jitter, "multi", seeds=3)
    assert seeded.query("sequence == 'ALL'").motp.nunique() == 3
    assert jdbench.run(Jitter, "multi", seeds=3, force=True).motp.tolist() == seeded.motp.tolist()


def test_a_stored_command_gives_its_row_again(here):
    jdbench.run("ssp", "multi", sequences="b", settings={"min_iou": 0.99}, rules="mot17")
    [command] = jdbench.sql("SELECT command FROM entries").command
    again = cli(*shlex.split(command)[1:], "--format", "json").rows[-1]
    assert (again["tracker"], again["rules"], again["frames"], stored_runs()) == ("ssp[min_iou=0.99]", "mot17", 12, 1)


def test_a_remembered_hash_of_frames_does_not_outlive_a_change(here, monkeypatch):
    monkeypatch.setattr(hashing, "WORTH_A_MEMO", 1)
    monkeypatch.setattr(hashing, "time_ns", lambda: 2**63)
    path, folder = Path("multi/a/img1/0002.png"), Path("multi/a/img1")
    before, times = open_frames(folder).fingerprint, (path.stat().st_atime_ns, path.stat().st_mtime_ns)
    with monkeypatch.context() as patch:
        patch.setattr(hashing, "read_pieces", lambda files: [b"not read"])
        assert open_frames(folder).fingerprint == before
    time.sleep(0.02)
    path.write_bytes(path.read_bytes()[::-1])
    os.utime(path, ns=times)
    assert open_frames(folder).fingerprint != before


def test_weights_that_saw_a_video_are_marked(here):
    class Trained(Echo):
        seen: ClassVar = [{"name": "b", "frames": "unknown"}]

        @staticmethod
        def provenance(parameters):
            return {"weights": "abc", "trained_on": Trained.seen}

    jdbench.run(Trained, "multi")
    assert jdbench.sql(
        "SELECT DISTINCT weights, trained_on FROM runs JOIN entries ON entry = id"
    ).to_numpy().tolist() == [["abc", ["b"]]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--tracker nobody", "unknown tracker 'nobody'"),
        ("--tracker absent.py:Mine", "absent.py: cannot be loaded"),
        ("--tracker ssp --protocol ope", "--protocol mot"),
        ("--tracker ssp --set ssp.gap=1", "choose from track_cost"),
        ("--tracker ssp --set ssp.max_gap=wide", "takes a value like 5"),
        ("--tracker ssp --set aup.radius=1", "unknown tracker in --set"),
        ("--tracker ssp --set seed=1 --seeds 2", "--seeds chooses"),
        ("--tracker numpy:pi", "is not a tracker"),
        ("--tracker ssp --sequences c", "choose from a, b"),
        ("--tracker ssp --detections none", "unknown detections"),
        ("--tracker ssp --device cuda:99", "no such GPU"),
        ("--tracker ssp --by colour", "unknown grouping"),
        ("--tracker ssp --set max_gap=1 --set ssp.max_gap=2", "max_gap is set twice"),
        ("--tracker ssp --set max_gap=1,1", "two rows would be called"),
        ("--tracker ssp --force --resume", "exclude each other"),
        ("--tracker ssp --db multi/a/gt/gt.txt", "gt.txt"),
    ],
)
def test_bad_requests_get_one_message(here, arguments, cause):
    answer = cli("run", "--dataset", "multi", *arguments.split())
    assert (answer.status, answer.out, answer.err.count("\n")) == (2, "", 1)
    assert cause in answer.err


def test_exports_score_the_same_in_trackeval_and_here(here):
    multi = jdbench.run(Jitter, "multi").set_index("sequence")
    single = jdbench.run(Stay, "single", protocol="ope,sre,tre")
    jdbench.export("out")
    for name, scores in trackeval_scores(
        here / "multi", here / "out/multi/mot/Jitter/data", {"a": 12, "b": 12}, "MOT17"
    ).items():
        assert pick(multi.loc[name], scores) == pytest.approx(scores, abs=1e-9)
    for protocol, rows in single.groupby("protocol"):
        assert (
            jdbench.evaluate("single", f"out/single/{protocol}/Stay", protocol=protocol).auc.tolist()
            == rows.auc.tolist()
        )


def test_track_needs_no_dataset(here):
    rows = jdbench.track("multi/a/img1", Echo, detections="multi/a/det/det.txt", out="tracks.csv", render="tracks.mp4")
    assert (len(rows), set(rows.status)) == (24, {"visible"})
    assert jdbench.evaluate("multi/a", "tracks.csv").vis_acc.tolist() == [21 / 24] * 2
    assert Video(Path("tracks.mp4")).count == 12
    jdbench.track("single/a/img", OpenCvStyle, box=(30, 20, 20, 30), out="one.txt")
    assert jdbench.evaluate("single/a", "one.txt").success50.tolist() == [1, 1]
    with pytest.raises(jdbench.InputError, match="would be overwritten"):
        jdbench.track("tracks.mp4", render="tracks.mp4")


def test_a_dataset_without_pictures_runs_a_tracker_that_does_not_look(here):
    shutil.rmtree("multi/a/img1")
    write_rows(here / "multi/a/seqinfo.ini", [["[Sequence]"], ["seqLength=12"]])
    assert jdbench.run(Echo, "multi").hota.tolist() == [1, 1, 1]


def test_a_list_that_is_given_twice_is_added_to(here):
    twice = ["--tracker", "ssp", "--tracker", f"{toys.__file__}:Echo", "--sequences", "a", "--sequences", "b"]
    rows = cli(
        "run", "--dataset", "multi", *twice, "--set", "ssp.max_gap=1", "--set", "ssp.gap_cost=1", "--format", "json"
    ).rows
    assert [(row["tracker"], row["sequence"]) for row in rows[1::3]] == [
        ("ssp[gap_cost=1,max_gap=1]", "b"),
        ("Echo", "b"),
    ]


@pytest.mark.parametrize(
    "command",
    [
        "run --tracker ssp --dataset multi --db a.duckdb --db=b.duckdb",
        "run --tracker ssp --dataset multi --set max_gap=1 --set max_gap=2",
        "eval multi multi --rename a=b --rename a=c",
        "show --sequence a --sequences b",
        "data export multi out --format mot --format hf",
    ],
)
def test_any_other_option_that_is_given_twice_is_refused(here, command):
    answer = cli(*command.split())
    assert (answer.status, "is given" in answer.err) == (2, True)
    assert sorted(path.name for path in here.iterdir()) == ["multi", "single"]


def test_training_videos_are_marked_under_their_official_names(here):
    names = ["ADL-Rundle-6", "MOT16-09", "MOT17-09-DPM", "MOT17-09-FRCNN", "tud_campus"]
    jdbench.run("jd", make_mot(here / "copy", [*names, "MOT17-11-DPM", "MOT20-09", "0016"], frames=2), rules="plain")
    assert list(jdbench.sql("FROM entries").trained_on[0]) == names
    assert video_key("0016", "kitti") == video_key("KITTI-16") == video_key("KITTI-0016") != video_key("0017", "kitti")
