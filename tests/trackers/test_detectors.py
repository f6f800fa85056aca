import csv
import gc
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

import jdbench
from jdbench import InputError, Tracks, open_dataset
from jdbench.boxes import iou
from jdbench.data.dataset import Sequence
from jdbench.data.frames import Stated
from jdbench.data.media import open_frames
from jdbench.trackers.detectors import DetectionSource, background, detect, hub
from jdbench.trackers.jd.association import assign
from tests.support import JDBENCH, cli, make_mot, write_frames


def walker(folder, step=3, frames=30):
    boxes = [[(5 + step * n, 30, 20, 40)] for n in range(frames)]
    write_frames(folder, boxes)
    return Sequence(folder.name, lambda: open_frames(folder)), np.array(boxes)[:, 0]


def recall_and_precision(truth, found, count):
    pairs = zip(truth.by_frame(count), found.by_frame(count), strict=True)
    hits = sum(len(assign(iou(true.box[:, None], boxes.box) - 0.5)[0]) for true, boxes in pairs)
    return hits / len(truth), hits / len(found)


def test_a_datasets_own_detections_come_first(tmp_path):
    sequence = open_dataset(make_mot(tmp_path / "mot")).sequences[0]
    assert detect(sequence).fingerprint() == sequence.detections["det"]().fingerprint()


def test_background_finds_a_walker_from_the_first_frame(tmp_path):
    sequence, boxes = walker(tmp_path / "walk")
    found = detect(sequence)
    assert found.frame.tolist() == list(range(1, 31))
    assert iou(found.box, boxes).min() > 0.8


def test_background_finds_nothing_in_a_still_video(tmp_path):
    assert len(detect(walker(tmp_path / "still", step=0)[0], "background")) == 0


def test_background_ignores_a_change_of_exposure(tmp_path):
    sequence, boxes = walker(tmp_path / "walk")
    for path in sorted((tmp_path / "walk").iterdir())[20:]:
        cv2.imwrite(str(path), cv2.convertScaleAbs(cv2.imread(str(path)), alpha=1.25))
    assert iou(detect(sequence).box, boxes).min() > 0.8


def test_the_cache_goes_by_content_and_not_by_name(tmp_path, monkeypatch):
    first = detect(walker(tmp_path / "a" / "video")[0])
    assert detect(walker(tmp_path / "b" / "video", step=4)[0]).fingerprint() != first.fingerprint()
    monkeypatch.delattr(background, "Background")
    assert detect(walker(tmp_path / "copy")[0]).fingerprint() == first.fingerprint()


def test_a_damaged_cache_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("JDBENCH_CACHE", str(tmp_path / "cache"))
    sequence, _ = walker(tmp_path / "walk")
    first = detect(sequence)
    [cached] = (tmp_path / "cache" / "detections").iterdir()
    cached.write_bytes(cached.read_bytes()[:100])
    assert detect(sequence).fingerprint() == first.fingerprint()


def test_an_unknown_name_lists_the_choices(tmp_path):
    with pytest.raises(InputError, match="choose from det, background, OWNER/MODEL"):
        detect(open_dataset(make_mot(tmp_path / "mot")).sequences[0], "yolo")


def test_a_model_without_the_extra_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r"jdbench\[detect\]"):
        detect(walker(tmp_path / "walk", frames=2)[0], "facebook/detr-resnet-50")


def test_a_folder_that_holds_no_model_is_refused(tmp_path):
    pytest.importorskip("transformers")
    with pytest.raises(InputError, match="cannot be loaded as an object detection model"):
        detect(walker(tmp_path / "walk", frames=2)[0], str(tmp_path / "walk"))


def test_detr_finds_real_people(real_data):
    pytest.importorskip("transformers")
    [campus] = open_dataset(real_data / "mot").select(["TUD-Campus"]).sequences
    frames = campus.find_frames()
    found = detect(Sequence("two", lambda: replace(frames, names=frames.names[:2])), "facebook/detr-resnet-50")
    people = found[np.array([found.class_name(number) == "person" for number in found.category])]
    assert 0.1 <= people.score.min() < 0.15
    people = people[(people.box[:, 3] > 120) & (people.score > 0.5)]  # The truth leaves out those far away.
    truth = campus.truth()
    recall, precision = recall_and_precision(truth[truth.frame <= 2], people, 2)
    assert recall > 0.6
    assert precision > 0.5


def tiny_model(folder, dtype="float32", head=True):
    """A YOLOS with random weights and two classes."""
    transformers = pytest.importorskip("transformers")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.YolosConfig(
        **sizes, image_size=[48, 80], num_detection_tokens=5, id2label={0: "cat", 1: "dog"}, initializer_range=0.3
    )
    torch.manual_seed(0)
    model = transformers.YolosForObjectDetection(config)
    model.class_labels_classifier.layers[-1].bias.data[-1] = -20  # The last class is "no object".
    (model if head else model.vit).to(getattr(torch, dtype)).save_pretrained(folder)
    transformers.YolosImageProcessor(size={"shortest_edge": 48, "longest_edge": 80}).save_pretrained(folder)
    return hub.HubDetector(str(folder), "cpu")


def test_a_models_boxes_do_not_depend_on_the_batch(tmp_path, monkeypatch):
    frames, model = walker(tmp_path / "walk", step=15, frames=7)[0].find_frames(), tiny_model(tmp_path / "model")
    alone = Tracks.concat(model.detect(frames))
    monkeypatch.setattr(hub, "CPU_BATCH", 3)
    batched = Tracks.concat(model.detect(frames))
    assert batched.frame.tolist() == alone.frame.tolist() and alone.span() == range(1, 8)
    assert np.abs(batched.box - alone.box).max() < 1e-3 < np.abs(alone.box[0] - alone[alone.frame == 7].box[0]).max()
    assert batched.score == pytest.approx(alone.score, abs=1e-5)


@pytest.mark.parametrize(("weights", "used"), [("bfloat16", torch.bfloat16), ("float16", torch.float32)])
def test_a_model_in_half_precision_finds_the_same_boxes(tmp_path, weights, used):
    frames = walker(tmp_path / "walk", frames=2)[0].find_frames()
    models = tiny_model(tmp_path / "full"), tiny_model(tmp_path / "half", weights)
    full, half = (Tracks.concat(model.detect(frames)) for model in models)
    assert models[1]._loaded[1].dtype == used
    assert len(half) == len(full) > 0 and np.abs(half.box - full.box).max() < 3


def test_a_model_without_a_trained_head_is_refused(tmp_path):
    tiny_model(tmp_path / "model", head=False)
    with pytest.raises(InputError, match="has no weights for bbox_predictor"):
        detect(walker(tmp_path / "walk", frames=2)[0], str(tmp_path / "model"))


def test_a_batch_that_does_not_fit_is_halved(tmp_path, monkeypatch):
    room, sizes = 2, []

    def detect_batch(frames):
        sizes.append(len(frames))
        if len(frames) > room:
            raise torch.OutOfMemoryError
        return [Tracks([0, 0, 1, 1], frame=frame.number) for frame in frames]

    model, frames = hub.HubDetector(str(tmp_path), "cuda"), walker(tmp_path / "walk", frames=11)[0].find_frames()
    monkeypatch.setattr(model, "_detect_batch", detect_batch)
    assert Tracks.concat(model.detect(frames)).frame.tolist() == list(range(1, 12))
    assert sizes == [8, 4, 2, 2, 2, 2, 2, 1]
    room = 0
    with pytest.raises(MemoryError, match="does not fit on cuda"):
        list(model.detect(frames))


def test_cached_boxes_follow_a_corrected_frame_rate(tmp_path, monkeypatch):
    write_frames(tmp_path / "walk", [[(5 + 3 * min(n, 24), 30, 20, 40)] for n in range(60)])

    def boxes(rate):
        return detect(Sequence("walk", lambda: open_frames(tmp_path / "walk", Stated(rate)))).fingerprint()

    fast, slow = boxes(30), boxes(1)
    monkeypatch.setenv("JDBENCH_CACHE", str(tmp_path / "empty"))
    assert fast != slow == boxes(1)


def test_a_model_is_known_by_its_revision_or_its_files(tmp_path, monkeypatch):
    commits = iter(["aaa", "aaa", "bbb"])
    monkeypatch.setattr("jdbench.trackers.hub.find_spec", bool)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: f"snapshots/{next(commits)}/config.json")
    first, again, moved = (hub.HubDetector("lab/model", "cpu").identity for _ in range(3))
    assert first == again != moved
    identities = set()
    for content in ("0", "1"):
        (tmp_path / "model.safetensors").write_text(content)
        os.utime(tmp_path / "model.safetensors", (0, 0))
        identities.add(hub.HubDetector(str(tmp_path), "cpu").identity)
    assert len(identities) == 2


def write_detector(body, top=""):
    """`body` is line 5, and runs in each frame."""
    Path("my.py").write_text(
        f"import os, sys, numpy as np\n{top}\nclass Detector:\n  def __call__(self, frame):\n    {body}\n"
    )
    return "my.py:Detector"


def test_trackers_share_one_pass_of_a_users_detector_and_no_command_reuses_it(here):
    Path("shift.py").write_text("DOWN = 0")
    name = write_detector(
        "print(n := frame.number, file=log, flush=True); return [[9 + n, 10 + DOWN, 29 + n, 40 + DOWN]]",
        "from shift import DOWN; log = open('calls', 'a')",
    )
    rows = jdbench.run(["jd-heuristic", "ssp"], "multi", detections=name, db="db")
    assert Path("calls").read_text().split() == 2 * [str(number) for number in range(1, 13)]
    assert rows[rows.tracker == "ssp"].tp.tolist() == [12, 12, 24]
    Path("shift.py").write_text("DOWN = 500")
    assert jdbench.run("ssp", "multi", detections=name, db="db").tp.tolist() == [0, 0, 0]


def test_a_users_detector_is_seeded_and_prints_no_result(here):
    name = write_detector(
        "print('said'); os.write(1, b'wrote'); return [[np.random.rand(), 0, 50, 50 + rng.random()]]",
        "print('loaded'); rng = np.random.default_rng()",
    )
    command = [*JDBENCH, "track", "multi/a/img1", "--tracker", "ssp", "--detections", name, "--device", "cpu"]
    first, again = (subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(2))
    assert len({row["x"] for row in csv.DictReader(first.stdout.splitlines())}) == 12 and first.stdout == again.stdout
    assert [first.stderr.count(word) for word in ("loaded", "said", "wrote")] == [1, 12, 12]


def test_a_detector_is_found_in_a_package_and_can_train_jd(here):
    Path("lab").mkdir()
    Path("lab/people.py").write_text("def find(frame): return [[9 + frame.number, 10, 29 + frame.number, 40, 0.9]]")
    options = {"detections": "lab.people:find", "associate": 0, "imitate": 1, "reinforce": 0, "device": "cpu"}
    assert jdbench.train("multi/a/img1", "w.safetensors", **options).stage.tolist() == ["imitate"]


@pytest.mark.parametrize(
    ("body", "top", "message"),
    [
        (
            "return [] if frame.number < 3 else 1 / 0",
            "",
            "frame 3 of a: ZeroDivisionError: division by zero, at line 5",
        ),
        ("sys.exit(4)", "", "SystemExit: 4, at line 5 of my.py"),
        ("os._exit(1)", "", "its process crashed or was killed on a"),
        ("pass", "import absent", "No module named 'absent', at line 2 of my.py"),
        ("pass\n  def __init__(self): open('absent')", "", "cannot be made: FileNotFoundError"),
    ],
)
def test_a_failure_of_a_users_detector_is_a_message(here, body, top, message):
    answer = cli("run", "--tracker", "ssp", "--dataset", "multi", "--detections", write_detector(body, top))
    assert (answer.status, answer.out) == (2, "") and message in answer.err and "Traceback" not in answer.err


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("my.py", "as in my.py:Detector"),
        ("my.py:Detecter", "choose from Detector"),
        ("my.py:np", "is not a detector"),
        ("absent.py:Detector", "absent.py: cannot be loaded"),
        (3, "not int"),
    ],
)
def test_a_wrong_name_of_a_detector_is_explained(here, name, message):
    write_detector("pass")
    with pytest.raises(InputError, match=message):
        detect(open_dataset("multi").sequences[0], name)


@pytest.mark.parametrize(
    ("answer", "score", "label"),
    [
        ([(1, 2, 11, 22)], 1, None),
        (np.array([[1, 2, 11, 22, 0.5]]), 0.5, None),
        (torch.tensor([[1, 2, 11, 22, 0.5, 3]], dtype=torch.bfloat16), 0.5, "3"),
        (Tracks([1, 2, 10, 20], id=7, score=0.5, category=3, class_names={3: "car"}), 0.5, "car"),
    ],
)
def test_each_kind_of_answer_is_read(tmp_path, answer, score, label):
    found = detect(walker(tmp_path / "walk", frames=3)[0], lambda frame: answer if frame.number != 2 else [])
    row = {"id": -1, "x": 1, "y": 2, "w": 10, "h": 20, "score": score, "class": label, "status": "unknown"}
    assert found.rows() == [{"frame": 1, **row}, {"frame": 3, **row}]


def test_supervisions_detections_keep_their_class_names(tmp_path):
    supervision = pytest.importorskip("supervision")
    columns = {"confidence": np.array([0.5]), "class_id": np.array([0]), "data": {"class_name": np.array(["person"])}}
    answers = supervision.Detections.empty(), supervision.Detections(np.array([[1, 2, 11, 22]]), **columns)
    [row] = detect(walker(tmp_path / "walk", frames=2)[0], lambda frame: answers[frame.number - 1]).rows()
    assert [row[key] for key in ("frame", "w", "h", "score", "class")] == [2, 10, 20, 0.5, "person"]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, "frame 1 of walk: returned NoneType"),
        ({"boxes": []}, "returned dict"),
        ([1, 2, 11, 22], r"returned shape \(4,\)"),
        (np.ones((2, 7)), r"returned shape \(2, 7\)"),
        ([[30, 30, 10, 20]], "negative size"),
        ([[1, 2, 11, 22, np.nan]], "NaN"),
        ([[1, 2, 11, 22, 3, 0.5]], "not a whole number"),
        ([[0.1, 0.2, 0.5, 0.9]], "not fractions"),
    ],
)
def test_a_bad_answer_is_refused(tmp_path, answer, message):
    with pytest.raises(InputError, match=message):
        detect(walker(tmp_path / "walk", frames=2)[0], lambda frame: answer)


def test_a_class_is_made_for_each_video_and_its_boxes_go_with_the_source(here, monkeypatch, capsys):
    class Counter:
        def __init__(self, device):
            print(device)
            self.found = Tracks([0, 0, 10, 10], score=0)

        def __call__(self, frame):
            self.found.box[0, 0] += 1
            self.found.score += 2
            return self.found

    monkeypatch.setattr(tempfile, "tempdir", str(here / "temporary"))
    source = DetectionSource(Counter, lambda: "cuda:1")
    for sequence in 2 * open_dataset("multi").sequences:
        found = source.read(sequence, sequence.find_frames())
        assert found.box[:, 0].tolist() == (found.score / 2).tolist() == list(range(1, 13))
    assert capsys.readouterr() == ("", 2 * "cuda:1\n") and len(list(here.glob("temporary/**/*.npz"))) == 2
    del source
    gc.collect()
    assert not any((here / "temporary").iterdir())


def test_class_names_choose_the_datasets_class(here):
    def coco(frame):
        return [[9 + frame.number, 10, 29 + frame.number, 40, 0.99, 0], [100, 5, 130, 25, 0.99, 1]]

    with pytest.raises(jdbench.InputError, match="classes 0, 1 are not the ground truth's"):
        jdbench.run("ssp", "multi", detections=coco, db="db")
    coco.class_names = ["person", "bicycle"]
    row = jdbench.run("ssp", "multi", detections=coco, db="db").iloc[-1]
    assert (row.tp, row.fp) == (24, 0)
