"""The trackers, on scenes whose answers are known and on real video."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from torch.nn.functional import linear, pad, silu

import jdbench
from jdbench import Frame, InputError, Status, Tracks
from jdbench.boxes import in_front, iou, to_corners
from jdbench.data.media import open_frames
from jdbench.metrics.overlaps import Overlaps
from jdbench.trackers.detectors import detect
from jdbench.trackers.jd import Jd, JdFollower, JdHeuristic, JdPlus, networks
from jdbench.trackers.jd.calibration import Confidence
from jdbench.trackers.jd.camera import Camera
from jdbench.trackers.jd.checkpoint import Checkpoint
from jdbench.trackers.jd.corners import iou_of
from jdbench.trackers.jd.evidence import CUES, EVIDENCE
from jdbench.trackers.jd.geometry import occlusion, to_box, to_pose
from jdbench.trackers.jd.motion import untruncated
from jdbench.trackers.jd.networks import Design, initial_weights
from jdbench.trackers.jd.stem import PACKAGED
from tests.support import cli, link, make_mot

EACH = pytest.mark.parametrize("kind", [Jd, JdPlus, JdHeuristic])
RED, GREEN, BLUE = (30, 30, 220), (30, 200, 30), (220, 60, 30)


def picture(*figures):
    """Boxes in flat colours, the later in front."""
    image = np.full((200, 400, 3), 128, np.uint8)
    for box, colour in figures:
        x, y, w, h = map(round, box)
        image[y : y + h, max(x, 0) : max(x + w, 0)] = colour
    return image


def track(tracker, script):
    """`script` has, for each frame, the figures drawn and the boxes detected."""
    frames = enumerate(script, 1)
    return Tracks.concat(tracker.update(Frame(n, picture(*drawn)), Tracks(found)) for n, (drawn, found) in frames)


def tracks_of(kind, sequence):
    frames = sequence.find_frames()
    return link(kind(frame_rate=frames.rate), frames, detect(sequence))


def test_geometry_agrees_with_the_metrics_and_with_pixels():
    boxes = np.random.default_rng(0).uniform([0, 0, 20, 20], [80, 80, 60, 60], (12, 4)).round()
    assert to_box(to_pose(boxes)) == pytest.approx(boxes)
    pairs = Overlaps.find(Tracks(boxes), Tracks(boxes[::-1]))
    assert iou(boxes[pairs.left], boxes[::-1][pairs.right]) == pytest.approx(pairs.iou)
    assert [iou_of(tuple(to_corners(boxes[0])), tuple(one)) for one in to_corners(boxes)] == pytest.approx(
        iou(boxes[0], boxes)
    )
    front = in_front(boxes, boxes)
    for (x, y, w, h), hiders, share in zip(boxes, front, occlusion(Tracks(boxes)), strict=True):
        hidden = picture(*((box, 0) for box in boxes[hiders > 0]))[int(y) : int(y + h), int(x) : int(x + w)] == 0
        assert share == pytest.approx(hidden.mean(), abs=0.12)


def test_a_box_that_the_edge_cuts_gets_its_size_back():
    for seen, side, whole in (((0, 10, 25, 90), -1, (-15, 10, 25, 90)), ((380, 10, 400, 90), 1, (380, 10, 420, 90))):
        expected = tuple(to_pose(np.array([[0.0, 0, 40, 80]]))[0])
        assert untruncated(tuple(map(float, seen)), (float(side), 0.0), expected) == pytest.approx(whole)


def test_the_cameras_shift_is_found():
    import cv2

    scene = cv2.resize(np.random.default_rng(0).integers(0, 255, (40, 60, 3), np.uint8), (720, 520))
    camera = Camera()
    camera.motion(scene[20:500, 40:680])
    assert camera.motion(scene[16:496, 48:688])[:, 2] == pytest.approx([-8, 4], abs=1)
    assert camera.moving > 0


@pytest.mark.parametrize("raw", [[0.1, 0.3, 0.4], [-0.4, 0.5, 3.1], [10, 60, 130]])
def test_any_detectors_scores_become_confidences(raw):
    confidence = Confidence()(np.array(raw, float))
    assert confidence[0] < confidence[1] < confidence[2] == 1


@EACH
def test_a_walker_behind_another_is_reported_as_occluded_and_keeps_its_id(kind):
    stander, script = (180, 60, 50, 120), []
    walks = [(20 + 4 * n, 70, 34, 90) for n in range(80)]
    for walk in walks:
        hidden = 166 < walk[0] < 210
        script.append(([(walk, RED), (stander, GREEN)], [stander] if hidden else [walk, stander]))
    result = track(kind(frame_rate=25), script)
    assert len(np.unique(result.id)) == 2
    walker = result[result.box[:, 3] < 105]
    assert set(range(4, 81)) <= set(walker.frame)
    assert iou(walker.box, np.array(walks, float)[walker.frame - 1]).min() > 0.5
    assert set(walker.status[(walker.frame >= 41) & (walker.frame <= 46)]) == {Status.OCCLUDED}
    assert set(walker.status[(walker.frame < 25) | (walker.frame > 65)]) == {Status.VISIBLE}


def test_without_motion_a_detected_box_does_not_trail():
    walks = [(20 + 6 * n, 70, 34, 90) for n in range(20)]
    result = track(JdHeuristic(motion=False), [([(walk, RED)], [walk]) for walk in walks])
    assert result.box == pytest.approx(np.array(walks[2:]))


def test_the_heuristic_reports_twenty_undetected_frames_and_no_more():
    box = (100, 50, 30, 80)
    result = track(JdHeuristic(), [([(box, RED)], [box])] * 30 + [([], [])] * 30)
    assert result.frame.max() == 50


@EACH
@pytest.mark.parametrize(("returning", "ids"), [(RED, 2), (BLUE, 3)])
def test_only_the_same_colours_get_a_vanished_id_back(kind, returning, ids):
    other, here, there = (300, 40, 30, 80), (100, 50, 30, 80), (130, 55, 30, 80)
    script = [([(here, RED), (other, GREEN)], [here, other])] * 30 + [([(other, GREEN)], [other])] * 60
    script += [([(there, returning), (other, GREEN)], [there, other])] * 15
    result = track(kind(frame_rate=10), script)
    assert np.count_nonzero(result.frame == 85) == 1
    assert len(np.unique(result.id[(result.frame == 30) | (result.frame == 105)])) == ids


@pytest.mark.parametrize("make", [Jd, JdPlus, JdHeuristic, lambda: Jd(paper=True)])
@pytest.mark.parametrize("shape", [(1, 1), (9, 400), (120, 160)])
def test_odd_boxes_and_pictures_give_sound_tracks(make, shape):
    random, tracker = np.random.default_rng(1), make()
    odd = np.array([[-50, -50, 10, 10], [5, 5, 0, 9], [3, 3, 0.01, 0.01], [-1e4, -1e4, 3e4, 3e4], *[[0, 0, 9, 9]] * 2])
    for number in range(1, 16):
        found = Tracks(odd[random.random(len(odd)) < 0.8 * (number % 7 > 0)])
        result = tracker.update(Frame(number, random.integers(0, 255, (*shape, 3), np.uint8)), found)
        assert np.isfinite(result.box).all()
        assert (result.box[:, 2:] > 0).all()
        assert len(set(result.id)) == len(result)


def test_whoever_gets_into_a_car_comes_out_with_the_same_id():
    sequence = jdbench.open_dataset("synthetic-people-car").sequences[0]
    truth, result = sequence.truth(), tracks_of(Jd, sequence)
    riders = [person for _, person in truth.by_id() if np.diff(person.frame).max(initial=0) > 25]
    assert len(riders) == 2
    for rider in riders:
        pairs = Overlaps.find(rider, result)
        frames, ids = (column[pairs.result_rows[pairs.right[pairs.iou > 0.6]]] for column in (result.frame, result.id))
        gets_in = rider.frame[np.diff(rider.frame).argmax()]
        assert np.bincount(ids[frames <= gets_in]).argmax() == np.bincount(ids[frames > gets_in]).argmax()


@pytest.mark.parametrize(("left", "shown"), [(-10, Status.OCCLUDED), (100, Status.VISIBLE)])
def test_the_networks_decide_what_is_reported_but_a_clear_box_is_visible(tmp_path, left, shown):
    box = (left, 50, 30, 80)
    script = [([(box, RED)], [box])] * 10
    checkpoint = Checkpoint.load(PACKAGED / "jd.safetensors")
    for status, bias in ((Status.OCCLUDED, [0, 50, 0]), (Status.INVISIBLE, [0, 0, 50])):
        checkpoint.weights["jump.weigh.4.bias"] = torch.tensor(bias, dtype=torch.float)
        (tmp_path / "w").write_bytes(checkpoint.to_bytes())
        statuses = track(Jd(weights=str(tmp_path / "w")), script).status.tolist()
        assert statuses == ([shown] * 10 if status == Status.OCCLUDED else [])


def test_packaged_weights_are_small_and_say_what_trained_them():
    assert sum(file.stat().st_size for file in PACKAGED.iterdir()) < 8e6
    for name, kind, settings in (("jd", Jd, {}), ("jd-plus", JdPlus, {}), ("paper", Jd, {"paper": True})):
        assert Checkpoint.load(PACKAGED / f"{name}.safetensors").notes["labels"] == (name == "jd-plus")
        assert "MOT17-09" in [video["name"] for video in kind.provenance(settings)["trained_on"]]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("weights={}/missing", "no such file"),
        ("weights={}/text", "not a safetensors file"),
        ("weights={}/other", "holds no weights for this version"),
        ("acceleration=0", "above 0"),
        ("horizon=-1", "0 or more"),
        ("confident=85", "from 0 to 1"),
        ("embedding=colour", "OWNER/MODEL"),
        ("embedding={}/missing.py:Embed", "no such file"),
    ],
)
def test_bad_settings_are_explained(tmp_path, setting, message):
    (tmp_path / "text").write_text("version https://git-lfs")
    save_file({"a": torch.zeros(1)}, tmp_path / "other")
    options = "--dataset", make_mot(tmp_path / "mot"), "--db", tmp_path / "db", "--set", setting.format(tmp_path)
    answer = cli("run", "--tracker", "jd", *options)
    assert answer.status == 2
    assert message in answer.err


def test_paper_refuses_other_networks():
    with pytest.raises(InputError, match="without --paper"):
        Jd(paper=True, weights=str(PACKAGED / "jd.safetensors"))


def test_real_people_that_no_weights_or_parameters_saw_are_tracked_better_than_by_the_peers(real_data, tmp_path):
    pytest.importorskip("trackers")
    db = tmp_path / "db"
    rows = jdbench.run("jd,jd-plus,jd-heuristic,cbiou,botsort", real_data / "multiview", sequences="terrace-c2", db=db)
    hota = rows.query("sequence == 'ALL'").set_index("tracker").hota
    assert not any(jdbench.sql("FROM entries", db).trained_on)
    assert min(hota["jd"], hota["jd-plus"], hota["jd-heuristic"]) > max(hota["cbiou"], hota["botsort"]) + 0.06


@pytest.mark.parametrize("name", ["jd", "jd-plus"])
def test_the_packaged_weights_tell_occluded_from_visible_on_a_training_video(real_data, tmp_path, name):
    row = jdbench.run(name, real_data / "mot", sequences="MOT17-09", db=tmp_path / "db").iloc[-1]
    assert row.vis_bacc > 0.92
    assert row.occ_recall > 0.2


def test_weights_of_the_first_format_answer_as_they_did(tmp_path):
    """Its layers are worked out here as that release did, on the evidence and the cues that it had."""
    random, weights = torch.Generator().manual_seed(0), initial_weights(Design(association=False), 0)
    shapes = {"jump.weigh.0.weight": (48, 41), "diffusion.weigh.0.weight": (48, 40)}
    shapes |= {"diffusion.weigh.4.weight": (20, 48), "diffusion.weigh.4.bias": (20,)}
    old = {name: torch.randn(shapes.get(name, one.shape), generator=random) / 8 for name, one in weights.items()}
    about = {"format": "jd 1", "design": {"crop": [48, 24], "evidence": True}, "notes": {"trained_on": []}}
    save_file(old, path := tmp_path / "old.safetensors", {"jdbench": json.dumps(about)})
    sizes = {"evidence": [EVIDENCE], "cues": [CUES, 4], "cropped_at": [4], "jumps": [100], "moves": [100], "crop": [16]}
    state = SimpleNamespace(**{name: torch.randn(5, *size, generator=random) for name, size in sizes.items()})

    def layer(name, *inputs):
        return linear(torch.cat(inputs, 1), old[f"{name}.weight"], old[f"{name}.bias"])

    def weigh(head, *inputs):
        return layer(f"{head}.weigh.4", silu(layer(f"{head}.weigh.2", silu(layer(f"{head}.weigh.0", *inputs)))))

    logits = weigh("jump", state.evidence[:, :40], layer("jump.last", state.crop, state.jumps).softmax(1)[:, 1:])
    paper = state.cropped_at + pad(layer("diffusion.last", state.crop, state.moves) / 4, (0, 1))
    cues = torch.cat([state.cues[:, :4], paper[:, None]], 1)
    moves = (weigh("diffusion", state.evidence[:, :40]).view_as(cues).tanh() * cues).sum(1)
    checkpoint, arrays = (
        Checkpoint.load(path),
        SimpleNamespace(**{name: one.numpy() for name, one in vars(state).items()}),
    )
    for own, inputs in ((checkpoint.weights, state), (checkpoint.arrays("jump", "diffusion"), arrays)):
        assert np.asarray(networks.jump(own, inputs.crop, inputs)[1]) == pytest.approx(logits.numpy(), abs=1e-5)
        assert np.asarray(networks.diffusion(own, inputs.crop, inputs)[1]) == pytest.approx(moves.numpy(), abs=1e-5)
    jdbench.train(make_mot(tmp_path / "mot"), tmp_path / "new.safetensors", start=path, reinforce=1)
    assert not Checkpoint.load(tmp_path / "new.safetensors").design.association


def follow(frames, starts):
    """`starts` gives the boxes to add at each frame number. Returns the last frame's boxes."""
    follower, boxes = JdFollower(), None
    for frame in frames:
        if frame.number > min(starts):
            boxes = follower.step(frame)
        if frame.number in starts:
            follower.add(frame, np.array(starts[frame.number], float))
    return boxes


def test_a_follower_keeps_up_and_a_batch_changes_nothing(real_data):
    [sequence] = jdbench.open_dataset(real_data / "otb").select(["Crossing"]).sequences
    truth = sequence.targets()[0].gt.box
    frames = list(open_frames(real_data / "otb" / "Crossing" / "img"))[:30]
    starts = {1: [truth[0]], 10: [truth[9] + 2]}
    together = follow(frames, starts)
    assert iou(together, truth[29]).min() > 0.5
    assert together == pytest.approx(np.concatenate([follow(frames, {n: starts[n]}) for n in starts]), abs=0.3)


def test_a_follower_says_when_its_target_is_gone():
    box = (100, 50, 30, 80)
    frames = [Frame(n, picture((box, RED)) if n < 10 else picture()) for n in range(1, 50)]
    assert follow(frames[:9], {1: [box]})[0] == pytest.approx(box, abs=3)
    assert np.isnan(follow(frames, {1: [box]})).all()


def test_a_follower_takes_any_start_box():
    frames = [Frame(n, picture(((100 + n, 50, 30, 80), RED))) for n in range(1, 6)]
    boxes = follow(frames, {1: [(-20, -20, 30, 30), (5, 5, 0.2, 0.2), (0, 0, 400, 200), (390, 100, 500, 3)]})
    assert (np.isfinite(boxes).all(axis=1) | np.isnan(boxes).all(axis=1)).all()
