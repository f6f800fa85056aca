"""Linking detections into tracks: motion predicts, association matches, and tracks are born, corrected and ended."""

import numpy as np

from jdbench.boxes import Floats
from jdbench.trackers.jd import lifecycle
from jdbench.trackers.jd.appearance import Gallery
from jdbench.trackers.jd.association import Association
from jdbench.trackers.jd.calibration import Confidence, calibrate, describe_detections, new_scene
from jdbench.trackers.jd.motion import predict
from jdbench.trackers.jd.parameters import Parameters
from jdbench.trackers.jd.tracklets import DETECTION, TRACK, Records, Vectors
from jdbench.tracks import Ints, Mask, Tracks


class Linker:
    """It needs no pixels. Appearance is any number of embeddings of each detection, whose similarities are averaged."""

    def __init__(self, parameters: Parameters, association: Association | None = None) -> None:
        self.parameters, self.association = parameters, association or Association(parameters)
        self.scene, self.tracks = new_scene(parameters.frame_rate), np.zeros(0, TRACK)
        self.galleries: list[Gallery] = []
        self.born = 0
        self._confidence = Confidence()

    def read(self, given: Tracks, size: tuple[int, int]) -> tuple[Ints, Records]:
        """The rows of a frame's detections that are worth following, and their records."""
        self.scene["width"], self.scene["height"] = size
        confidence, boxes = self._confidence(given.score), given.box
        [rows] = ((confidence >= self.parameters.weakest) & (np.minimum(boxes[:, 2], boxes[:, 3]) > 0)).nonzero()
        detections = np.zeros(len(rows), DETECTION)
        describe_detections(detections, boxes.take(rows, 0), confidence[rows], given.category[rows], self.scene)
        return rows, detections

    def predict(self, warp: Floats) -> None:
        predict(self.tracks, self.scene, warp, float(self.parameters.acceleration), bool(self.parameters.motion))

    def link(self, detections: Records, embeddings: list[Vectors]) -> None:
        """Correct, re-identify and start tracks."""
        self.galleries += [Gallery(len(self.tracks), some.shape[1]) for some in embeddings[len(self.galleries) :]]
        self.scene["has_pixels"] = bool(embeddings)
        del self.galleries[len(embeddings) :]
        both = [np.concatenate([some, one.means]) for one, some in zip(self.galleries, embeddings, strict=True)]
        similarity = self._similarity(slice(None), both, (len(self.tracks), len(detections) + len(self.tracks)))
        rows, columns = self.association.match(self.tracks, detections, similarity, self.scene)
        lifecycle.assign_detections(self.tracks, detections, rows, columns, not self.association.is_learned)
        calibrate(self.scene, self.tracks, detections, similarity)
        self.correct(rows, columns, detections, similarity, embeddings)
        if embeddings or not self.association.is_learned:  # By place alone, it has nothing to add to the network.
            self._reidentify()
        new = self.association.births(detections)
        new[columns] = False
        self.start(detections, new.nonzero()[0], embeddings)

    def correct(
        self, rows: Ints, columns: Ints, detections: Records, similarity: Vectors, embeddings: list[Vectors]
    ) -> None:
        """An embedding learns little from an occluded detection."""
        lifecycle.correct(self.tracks, detections, similarity, self.scene, bool(self.parameters.motion))
        for gallery, some in zip(self.galleries, embeddings, strict=True):
            rate = np.maximum(1 / self.tracks["hits"][rows], min(1, 1 / self.parameters.frame_rate))
            gallery.update(rows, some[columns], rate * (1 - detections["occlusion"][columns]) ** 2)

    def start(self, detections: Records, columns: Ints, embeddings: list[Vectors]) -> None:
        new = np.zeros(len(columns), TRACK)
        lifecycle.start(new, detections, columns, self.born, self.scene)
        if len(new):
            self.tracks, self.born = np.concatenate([self.tracks, new], dtype=TRACK), self.born + len(new)
            for gallery, some in zip(self.galleries, embeddings, strict=True):
                gallery.add(some[columns])

    def forget(self) -> None:
        kept, memory = np.empty(len(self.tracks), bool), float(self.parameters.memory)
        if lifecycle.mark_kept(kept, self.tracks, self.scene, memory) < len(kept):
            self.keep(kept)

    def keep(self, kept: Mask) -> None:
        self.tracks = self.tracks.compress(kept)
        for gallery in self.galleries:
            gallery.keep(kept)

    def _similarity(self, rows: Ints | slice, embeddings: list[Vectors], shape: tuple[int, int]) -> Vectors:
        """Of these tracks to the embeddings. Without any, every pair is as alike as makes the odds even."""
        if not embeddings:
            return np.full(shape, self.parameters.colour_even, np.float32)
        both = (one.centred(one.means[rows], some) for one, some in zip(self.galleries, embeddings, strict=True))
        return np.asarray(sum(known @ seen.T for known, seen in both) / len(embeddings))

    def _reidentify(self) -> None:
        """Give young tracks the identity and the past of the lost ones that they turn out to be."""
        tracks = self.tracks
        lost, young = self.association.candidates(tracks, self.scene)
        if not (len(lost) and len(young)):
            return
        similarity = self._similarity(lost, [one.means[young] for one in self.galleries], (len(lost), len(young)))
        lost, young = self.association.reidentify(tracks, lost, young, similarity)
        if not len(lost):
            return
        tracks["past_age"][young] += (tracks["age"][lost] - tracks["age"][young])[:, None]
        for name in ("serial", "id", "age"):
            tracks[name][young] = tracks[name][lost]
        tracks["hits"][young] += tracks["hits"][lost]
        for gallery in self.galleries:
            gallery.means[young] = (gallery.means[young] + gallery.means[lost]) / 2
        self.keep(~np.isin(np.arange(len(tracks)), lost))
