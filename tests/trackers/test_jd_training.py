"""Training: its labels from hindsight, its rewards, and `jdbench train` as users call it."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

import jdbench
from jdbench import Status, Tracks, render_scene
from jdbench.boxes import iou
from jdbench.data.media import open_frames
from jdbench.data.video import write_video
from jdbench.trackers.detectors import detect
from jdbench.trackers.jd import Jd
from jdbench.trackers.jd.checkpoint import Checkpoint, weights_path
from jdbench.trackers.jd.geometry import moved, to_box, with_status
from jdbench.trackers.jd.tracklets import TRACK
from jdbench.trackers.jd.training import augmentation, objectives
from jdbench.trackers.jd.training.clips import Clip
from jdbench.trackers.jd.training.owners import Owners
from jdbench.trackers.jd.training.rollouts import roll_out
from jdbench.trackers.jd.training.trainer import Replay, Trainer
from tests.support import cli, count, make_mot

BRIEF = {"associate": 1, "imitate": 1, "reinforce": 1}


@pytest.fixture(scope="module")
def plaza(tmp_path_factory):
    """A generated sequence, and its clip without labels."""
    folder = tmp_path_factory.mktemp("training")
    [sequence] = jdbench.open_dataset(render_scene(folder / "plaza", seed=21, frames=80)).sequences
    clip = Clip.read(sequence.find_frames(), detect(sequence), folder / "scratch")
    return sequence, clip.labelled(clip.pseudo_labels(None))


@pytest.fixture(scope="module")
def steps(plaza):
    trainer = Trainer.begin(None, False, "cpu", {}, seed=0)
    return roll_out(plaza[1], trainer.checkpoint, trainer.parameters, np.random.default_rng(0), True, True)


@pytest.fixture
def unlabelled(tmp_path):
    folder = make_mot(tmp_path / "mot")
    for truth in list(folder.glob("*/gt")):
        shutil.rmtree(truth)
    return folder


@pytest.mark.parametrize(("paper", "grazed"), [(True, Status.OCCLUDED), (False, Status.VISIBLE)])
def test_the_box_whose_bottom_is_higher_is_the_occluded_one(paper, grazed):
    boxes = Tracks([(50, 20, 40, 80), (55, 10, 30, 70), (85, 10, 30, 70)], id=[1, 2, 3])
    assert with_status(boxes, (200, 200), paper).status.tolist() == [Status.VISIBLE, Status.OCCLUDED, grazed]


def test_labels_from_hindsight_are_close_to_the_truth(plaza):
    sequence, clip = plaza
    scores = count(sequence.truth(), clip.labels).scores()
    assert scores["idf1"] > 0.8
    assert scores["vis_bacc"] > 0.75


def test_a_mirrored_clip_keeps_boxes_on_their_pixels(plaza):
    clip, mirrored = plaza[1], plaza[1][::-1].mirrored()

    def pixels(video, index):
        x, y, w, h = video.detections.box[video.slices()[index]][0]
        return list(video.frames())[index].bgr[round(y) : round(y + h), round(x) : round(x + w)].mean(axis=(0, 1))

    assert pixels(mirrored, len(clip) - 1) == pytest.approx(pixels(clip, 0), abs=3)


def test_rewards_follow_equation_1_on_true_overlaps(steps):
    assert objectives.diffusion_rewards(torch.tensor([0.2, 0.49, 0.6, 0.71])).tolist() == [-1, -1, 0, 1]
    moves = np.random.default_rng(0).normal(0, 0.2, steps.pose.shape)
    true = iou(*(to_box(moved(steps.pose, move)) for move in (moves, steps.label_move)))
    found = objectives.Batch.of(steps, "cpu").iou(torch.from_numpy(moves).float())
    assert found.numpy() == pytest.approx(true * (steps.label_status != Status.INVISIBLE), abs=1e-4)


def test_replay_keeps_each_outcome_and_its_true_share(steps):
    replay = Replay(20)
    replay.add(replace(steps[:300], outcome=np.where(np.arange(300) < 30, -1.0, 1.0)), np.random.default_rng(0))
    kept, weights = replay.recall()
    assert np.count_nonzero(kept.outcome < 0) == np.count_nonzero(kept.outcome > 0) == 20
    assert weights[kept.outcome < 0].sum() / weights.sum() == pytest.approx(0.1)


def test_reinforce_alone_raises_the_reward(plaza):
    trainer = Trainer.begin(None, False, "cpu", {"reinforce": 2}, seed=0)
    first, second = (trainer.round([plaza[1][:50]]) for _ in range(2))
    assert second["reward"] > first["reward"] + 0.1


def test_training_needs_no_truth_and_the_leaderboard_knows_its_videos(unlabelled, tmp_path):
    weights = tmp_path / "new" / "w.safetensors"
    answer = cli("train", unlabelled, "--sequences", "a", "--out", weights, "--format", "json")
    assert [row["stage"] for row in answer.rows] == ["associate"] * 8 + ["imitate"] * 3 + ["reinforce"] * 5
    db = tmp_path / "db"
    rows = jdbench.run("jd", make_mot(tmp_path / "scored"), settings={"weights": str(weights)}, db=db)
    assert rows.idf1.min() > 0.8
    assert list(jdbench.sql("select trained_on from entries", db=db).trained_on[0]) == ["a"]


def test_a_seed_fixes_the_weights_even_across_an_interruption(unlabelled, tmp_path, monkeypatch):
    whole, resumed, other = (tmp_path / f"{name}.safetensors" for name in ("whole", "resumed", "other"))
    jdbench.train(unlabelled, whole, **BRIEF)
    jdbench.train(unlabelled, other, seed=1, **BRIEF)
    rounds, play = [], Trainer.round

    def interrupted(trainer, clip):
        rounds.append(len(trainer.curve))
        if len(rounds) == 2:
            raise KeyboardInterrupt
        return play(trainer, clip)

    monkeypatch.setattr(Trainer, "round", interrupted)
    with pytest.raises(KeyboardInterrupt):
        jdbench.train(unlabelled, resumed, **BRIEF)
    assert not resumed.exists()
    jdbench.train(unlabelled, resumed, **BRIEF)
    assert rounds == [0, 1, 1, 2]
    assert resumed.read_bytes() == whole.read_bytes()
    assert not torch.equal(*(Checkpoint.load(path).weights["association.0.weight"] for path in (whole, other)))


def test_a_bare_video_adapts_the_packaged_weights(plaza, tmp_path):
    video, weights = tmp_path / "videos" / "door.avi", tmp_path / "door.safetensors"
    video.parent.mkdir()
    write_video(video, plaza[1].images[:30], 10)
    curve = jdbench.train(video.parent, weights, start="jd", reinforce=1)
    assert curve.stage.tolist() == ["associate"] * 2 + ["reinforce"]
    *earlier, latest = Jd.provenance({"weights": weights})["trained_on"]
    assert earlier == Jd.provenance({})["trained_on"]
    assert latest == {"name": "door", "frames": open_frames(video).fingerprint}


@pytest.mark.parametrize("is_sound", [False, True])
def test_adapting_says_whether_it_helped(tmp_path, is_sound):
    """Weights that report nothing can only gain, and those that track these easy videos perfectly cannot."""
    checkpoint = Checkpoint.load(weights_path("jd-plus"))
    for name in ("jump.weigh.4.weight", "diffusion.weigh.4.weight", "diffusion.weigh.4.bias"):
        checkpoint.weights[name] *= 0
    checkpoint.weights["jump.weigh.4.bias"] = torch.tensor([9.0, 0, 0] if is_sound else [0, 0, 0.7])
    (start := tmp_path / "start.safetensors").write_bytes(checkpoint.to_bytes())
    options = "--labels", "--from", start, "--out", tmp_path / "w.safetensors", "--format", "json"
    answer = cli("train", make_mot(tmp_path / "mot", frames=40), *options)
    assert answer.rows[-1]["hota_before"] == is_sound
    assert ("Adapting did not help" if is_sound else "Adapting helped") in answer.err


def test_boxes_alone_teach_an_association_that_leads_the_hand_weighted_one(real_data, tmp_path):
    dances, weights, db = real_data / "boxes-only" / "dancetrack", tmp_path / "w.safetensors", tmp_path / "db"
    taught, unseen = ([f"dancetrack00{n}" for n in numbers] for numbers in (("14", "26", "47"), ("07", "34", "90")))
    jdbench.train(dances, weights, sequences=taught, labels=True, associate=2, imitate=1, reinforce=0)
    settings = {"jd.weights": str(weights)}
    rows = jdbench.run("jd,jd-heuristic", dances, sequences=unseen + taught[:1], settings=settings, db=db)
    learned, by_hand = rows[rows.sequence.isin(unseen)].groupby("tracker", sort=False).hota.mean()
    assert learned > by_hand + 0.04
    assert sorted(map(list, jdbench.sql("FROM entries", db).trained_on)) == [[], taught[:1]]


def test_a_label_changes_owner_only_when_another_track_has_kept_it():
    owners, tracks = Owners(1, rate=3), np.zeros(2, TRACK)
    tracks["serial"], held = [5, 6], []
    for found in [[0, -1]] + [[-1, 0]] * 2 + [[0, -1]] + [[-1, 0]] * 4:
        tracks["detection"] = found
        owners.update(tracks, np.array([0]))
        held.append(owners.serials[0])
    assert held == [5] * 7 + [6]


@pytest.mark.parametrize("seed", range(12))
def test_augmented_detections_stay_on_their_labels(plaza, seed):
    clip = augmentation.for_association(plaza[1], np.random.default_rng(seed), hindsight=True)
    labelled = clip.detections[clip.detections.id >= 0]
    assert labelled.find_repeat() is None
    assert (np.diff(clip.detections.frame) >= 0).all()
    assert all(len(some) == len(clip.detections) for some in clip.embeddings)
    assert np.median(iou(labelled.box, clip.expected[clip.detections.id >= 0])) > 0.65


def test_labels_and_paper_are_recorded(tmp_path):
    weights = tmp_path / "w.safetensors"
    jdbench.train(make_mot(tmp_path / "mot", ["a"]), weights, labels=True, paper=True, **BRIEF)
    assert Checkpoint.load(weights).notes["labels"]
    tracker = Jd(weights=str(weights))
    assert (tracker.paper, tracker.motion, tracker.together) == (True, False, False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--labels"], "has no ground truth for --labels"),
        (["--out", "w.txt"], "ends in .safetensors"),
        (["--imitate", "0", "--reinforce", "0"], "at least one round"),
        (["--from", "missing.safetensors"], "no such file"),
        (["--sequences", "c"], "choose from a, b"),
        (["--detections", "mot/a/det/det.txt"], "is one file, and 2 are needed"),
        (["--sequences", "a", "--detections", "few.txt"], "nothing to learn from"),
        (["--classes", "dog"], "unknown class"),
        (["missing.mp4"], "no such file"),
    ],
)
def test_bad_input_is_explained(unlabelled, monkeypatch, options, message):
    monkeypatch.chdir(unlabelled.parent)
    (unlabelled.parent / "few.txt").write_text("1,-1,10,10,20,30,0.9\n")
    answer = cli("train", "mot", *options, *["--out", "w.safetensors"] * ("--out" not in options))
    assert answer.status == 2
    assert message in answer.err
    assert not list(unlabelled.parent.glob("w.*"))
