"""Sequences without frames, detections in folders, and a single-object tracker's confidence."""

from pathlib import Path

import numpy as np
import pytest

from jdbench.api.evaluate import evaluate
from jdbench.api.export import export
from jdbench.api.run import run
from jdbench.errors import InputError
from tests.data.copies import BOXES, make_copy
from tests.support import cli, make_mot, write_rows
from tests.trackers.toys import Echo


@pytest.fixture
def bare(here):
    write_rows(make_mot(Path("bare"), pictures=False) / "jdbench.toml", [["size = [160, 96]"]])
    return "bare"


@pytest.mark.parametrize("tracker", ["jd", "jd-heuristic", "ssp", "bytetrack", "botsort"])
def test_trackers_run_without_frames(bare, tracker):
    pooled = run(tracker, bare)[-1]
    assert (pooled["tp"] > 36, pooled["fp"], pooled["idsw"]) == (True, 0, 0)


@pytest.mark.parametrize(
    ("tracker", "hota"), [("bytetrack", 0.777), ("ocsort", 0.760), ("cbiou", 0.785), ("jd-heuristic", 0.681)]
)
def test_kitti_cars_on_boxes_alone(real_data, here, tracker, hota):
    """The peers' figures are those of their own library, scored by TrackEval."""
    assert run(tracker, real_data / "boxes-only" / "kitti-cars")[-1]["hota"] == pytest.approx(hota, abs=0.003)


@pytest.mark.parametrize("options", [("--tracker", "aup", "--protocol", "ope"), ("--detections", "background")])
def test_asking_for_pixels_gets_one_message(bare, options):
    answer = cli("run", "--dataset", bare, *options)
    assert (answer.status, answer.err.count("\n"), "has no frames" in answer.err) == (2, 1, True)


def test_peers_get_probabilities_and_others_the_scores_as_written(bare):
    for path in Path(bare).glob("*/det/det.txt"):
        path.write_text(path.read_text().replace("0.99", "-0.1", 1).replace("0.99", "0.4"))

    class Checking(Echo):
        def update(self, frame, detections):
            assert set(detections.score) <= {-0.1, 0.4}
            return super().update(frame, detections)

    assert run(Checking, bare)[-1]["tp"] == 48
    assert run("bytetrack", bare)[-1]["tp"] > 36


def write_predictions(others=()):
    """Ultralytics' folder for both videos of `multi`: the first object as class 0, and boxes of other classes."""
    for offset, video in enumerate("ab"):
        for frame in range(1, 13):
            rows = [(0, (19 + offset + frame) / 160, 25 / 96, 20 / 160, 30 / 96, 0.9), *others]
            write_rows(Path(f"predict/labels/{video}_{frame}.txt"), [[" ".join(map(str, row))] for row in rows])


def test_detections_in_a_folder_of_files_or_of_ultralytics(here):
    for video in "ab":
        write_rows(Path(f"found/{video}.txt"), zip(Path(f"multi/{video}/det/det.txt").read_text().split()[::2]))
    write_predictions()
    for folder in ("found", "predict", "predict/labels"):
        pooled = run(Echo, "multi", detections=folder)[-1]
        assert (pooled["tp"], pooled["fp"]) == (24, 0)
    Path("found/b.txt").unlink()
    with pytest.raises(InputError, match="has no detections for b"):
        run(Echo, "multi", detections="found")


def test_numbered_classes_of_a_detector_are_not_taken_for_the_datasets(here):
    write_predictions([(1, 0.9, 0.2, 0.1, 0.1, 0.9)])
    with pytest.raises(InputError, match=r"classes\.txt"):
        run(Echo, "multi", detections="predict")
    Path("predict/labels/classes.txt").write_text("person\nbicycle\n")
    pooled = run(Echo, "multi", detections="predict")[-1]
    assert (pooled["tp"], pooled["fp"]) == (24, 0)


@pytest.mark.parametrize(("confidence", "f_score"), [(0.1, 16 / 17), (0.9, 16 / 20)])
def test_a_confidence_is_stored_exported_and_decides_the_f_score(here, confidence, f_score):
    """Of 12 frames, the first counts as a miss and three lack the target. Precision is 1 or 8/11, and recall 8/9."""

    class Sure:
        def init(self, image, box):
            self.step = 0

        def update(self, image):
            self.step += 1
            return BOXES[self.step], confidence if 4 <= self.step < 7 else 0.9

    write_rows(
        make_copy(Path("vot"), "vot", names=["a"]) / "a/groundtruth.txt", [*BOXES[:4], *[[np.nan] * 4] * 3, *BOXES[7:]]
    )
    assert run(Sure, "vot")[-1]["f_score"] == pytest.approx(f_score)
    assert evaluate("vot", export()[0])[-1]["f_score"] == pytest.approx(f_score)
