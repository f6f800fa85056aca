"""Embeddings beside colour: a user's, and a model's."""

from pathlib import Path

import numpy as np
import pytest

import jdbench
from jdbench import Frame, InputError, Tracks
from jdbench.trackers.jd import JdPlus
from jdbench.trackers.jd.embedders import HubEmbedder
from tests.trackers.test_jd import BLUE, GREEN, RED, picture

COUNTING = """
import numpy as np

class Embed:
    def __call__(self, frame, boxes):
        print(file=open("calls", "a"))
        return np.column_stack([boxes[:, 1], boxes[:, 3]])
"""


@pytest.mark.parametrize(("returning", "ids"), [(0, 3), (3, 4)])
def test_an_embedding_tells_apart_those_whom_colour_cannot(returning, ids):
    others, here, there = [(190, 40, 30, 80), (270, 40, 30, 80)], (20, 50, 30, 80), (350, 100, 30, 80)
    people, dress = {20: 0, 190: 1, 270: 2, 350: returning}, {20: RED, 190: GREEN, 270: BLUE, 350: RED}
    script = [[here, *others]] * 20 + [others] * 100 + [[there, *others]] * 20
    detections = Tracks.concat(Tracks(boxes, frame=n) for n, boxes in enumerate(script, 1))
    tracker = JdPlus(frame_rate=3, offline=True, embedding=lambda _, boxes: np.eye(4)[[people[x] for x in boxes[:, 0]]])
    result = tracker.link(
        detections, (Frame(n, picture(*((box, dress[box[0]]) for box in boxes))) for n, boxes in enumerate(script, 1))
    )
    assert len(np.unique(result.id)) == ids


def test_frames_without_detections_need_no_embedding():
    tracker, box = JdPlus(embedding=lambda _, boxes: boxes / len(boxes)), (20, 50, 30, 80)
    results = [tracker.update(Frame(n, picture()), Tracks([box] * (n not in (1, 9)))) for n in range(1, 15)]
    assert {id for result in results for id in result.id} == {1}


def test_a_users_embedding_is_run_every_time(here):
    Path("own.py").write_text(COUNTING)
    calls = []
    for _ in range(2):
        assert jdbench.run("jd-plus", "multi", settings={"embedding": "own.py:Embed"}).idf1.min() > 0.8
        calls.append(len(Path("calls").read_text()))
    assert calls[1] == 2 * calls[0] > 0


@pytest.mark.parametrize("answer", [np.ones(1), np.ones((2, 3)), np.full((1, 3), np.nan)])
def test_a_wrong_embedding_is_explained(answer):
    with pytest.raises(InputError, match="for each of 1 boxes"):
        JdPlus(embedding=lambda *_: answer).update(Frame(1, picture()), Tracks([(20, 50, 30, 80)]))


class Brightness(HubEmbedder):
    _size, calls = (4, 2), 0

    def _embed(self, crops):
        self.calls += 1
        return crops.mean(axis=(1, 2)) / 255


def test_a_models_embeddings_are_cached_by_the_content_of_the_crops(tmp_path):
    (tmp_path / "config.json").write_text(str(tmp_path))
    first, second, boxes = (
        Brightness(str(tmp_path), "cpu"),
        Brightness(str(tmp_path), "cpu"),
        np.array([[-9.0, 5, 30, 80], [900, 5, 9, 9]]),
    )
    grey, red = Frame(1, picture()), Frame(1, picture(((0, 0, 50, 99), (0, 0, 255))))
    assert first(grey, boxes) == pytest.approx(np.full((2, 3), 0.5), abs=0.01)
    assert (second(grey, boxes) == first(grey, boxes)).all()
    assert second(red, boxes)[0].tolist() == [0, 0, 1]
    assert (first.calls, second.calls) == (1, 1)
    (tmp_path / "config.json").write_text("another model")
    (third := Brightness(str(tmp_path), "cpu"))(grey, boxes)
    assert third.calls == 1


@pytest.mark.parametrize("name", ["facebook/dinov2-small", "microsoft/resnet-50"])
def test_a_real_model_knows_a_person_a_moment_later(real_data, name):
    pytest.importorskip("transformers")
    [sequence] = jdbench.open_dataset(real_data / "mot" / "TUD-Campus").sequences
    frames, gt, embed = list(sequence.find_frames()), sequence.truth(), HubEmbedder(name, "cpu")
    before, after = (embed(frames[n - 1], gt.box[gt.frame == n]) for n in (1, 2))
    assert np.count_nonzero((before @ after.T).argmax(axis=1) == range(6)) >= 5  # The sixth is hidden.
