"""The jump-diffusion process: detections start and correct tracks, and two policies decide what is reported.

It has four seams: motion, appearance, association and the policies.
"""

import numpy as np
import torch
from torch import Tensor

from jdbench.boxes import Floats, from_corners
from jdbench.data.frames import Frame
from jdbench.trackers.graphs import Graphs
from jdbench.trackers.jd.appearance import colours
from jdbench.trackers.jd.association import Association
from jdbench.trackers.jd.camera import STILL, Camera
from jdbench.trackers.jd.corners import box_of, four, store, units_of
from jdbench.trackers.jd.embedders import Embedder
from jdbench.trackers.jd.evidence import State, observe
from jdbench.trackers.jd.lifecycle import in_reach
from jdbench.trackers.jd.linker import Linker
from jdbench.trackers.jd.parameters import Parameters
from jdbench.trackers.jd.policies import Policies
from jdbench.trackers.jd.tracklets import HISTORY, INVISIBLE, MAIN, NONE, OCCLUDED, VISIBLE, Records, Statuses, Vectors
from jdbench.trackers.tensors import download, own_blas_thread, own_threads, upload
from jdbench.tracks import NO_ID, Ints, Tracks
from jdbench.utils.jit import jit


class Process(Linker):
    def __init__(
        self,
        parameters: Parameters,
        policies: Policies,
        horizon: float,
        association: Association | None = None,
        embedder: Embedder | None = None,
    ) -> None:
        """The policies decide about a track until it is undetected for `horizon` seconds."""
        super().__init__(parameters, association)
        self.policies, self.camera, self._embedder = policies, Camera(), embedder
        self._horizon, self.patience = (round(time * parameters.frame_rate) for time in (horizon, parameters.patience))
        self.scene["starts_at_detection"] = self.association.is_learned
        self.graphs = Graphs(parameters.device, parameters.graphs)
        self._named, self._no_crop = 0, np.zeros((1, policies.width), np.float32)
        self.read_rows = np.zeros(0, np.int64)  # Those of the latest frame's detections that were followed.

    @own_blas_thread()
    def update(self, frame: Frame, given: Tracks) -> Tracks:
        self.read_rows, detections = self.read(given, frame.size)
        self.follow_camera(frame)
        if frame.has_pixels:
            crops, embeddings = self._embed(frame, given.box[self.read_rows])
        else:
            crops, embeddings = self._no_crop, []
            self.tracks["crop"], self.tracks["crop_similarity"] = NONE, self.parameters.colour_even
        self.link(detections, embeddings)
        rows = in_reach(self.tracks, self.scene, self._horizon)
        boxes, status = self.act(rows, observe(self.tracks, rows, crops, self.scene, self.patience))
        [shown] = (status != INVISIBLE).nonzero()
        id, score, category = (self.tracks[name][rows[shown]] for name in ("id", "confidence", "category"))
        self.forget()
        return Tracks(
            boxes.take(shown, 0),
            frame=frame.number,
            id=id,
            score=score,
            category=category,
            status=status[shown],
            class_names=given.class_names,
        )

    def follow_camera(self, frame: Frame) -> None:
        """Predict the tracks in this frame."""
        warp = self.camera.motion(frame.bgr) if self.parameters.camera and frame.has_pixels else STILL
        self.scene["camera_moving"] = self.camera.moving
        self.predict(warp)

    def act(self, rows: Ints, state: State) -> tuple[Floats, Statuses]:
        """The policies' boxes and statuses for these rows. All others are invisible."""
        status, moves = self.policies.act(state)
        boxes, self._named = _apply(
            self.tracks, rows, state.pose, status, moves, self._named, bool(self.parameters.motion)
        )
        return boxes, status

    @own_threads()  # A frame's tensors are too small to gain from more than one.
    @torch.inference_mode()
    def _embed(self, frame: Frame, detected: Floats) -> tuple[Vectors, list[Vectors]]:
        """The policies' crops of the proposed boxes, and the detections' embeddings. This is all the device's work."""
        tracks, device, count = self.tracks, self.parameters.device, len(detected)
        [rows] = (tracks["misses"] <= self.patience).nonzero()
        image, boxes = frame.on(device), upload(np.concatenate([detected, from_corners(tracks["box"][rows])]), device)
        padded = self.graphs.run(self._describe, image[None], boxes, boxes[count:])
        seen, crops = download(padded[0][: len(boxes)], padded[1][: len(rows)])
        embeddings = [seen[:count]]
        if self._embedder and count:
            embeddings.append(self._embedder(frame, detected))
        else:
            embeddings += [gallery.means[:0] for gallery in self.galleries[1:]]
        tracks["crop"], tracks["crop_similarity"], tracks["crop_pose"] = NONE, 0, tracks["poses"][:, MAIN]
        tracks["crop"][rows] = np.arange(len(rows))
        for gallery in self.galleries[:1]:
            tracks["crop_similarity"][rows] = np.einsum("ij,ij->i", *gallery.centred(gallery.means[rows], seen[count:]))
        return np.concatenate([crops, self._no_crop]), embeddings

    def _describe(self, images: Tensor, boxes: Tensor, proposed: Tensor) -> list[Tensor]:
        return [colours(images[0], boxes), self.policies.embed(images[0], proposed)]


@jit
def _apply(
    tracks: Records, rows: Ints, poses: Floats, status: Statuses, moves: Floats, named: int, coasts: bool
) -> tuple[Floats, int]:
    """Record the actions, and name who is first reported. Returns the moved boxes as x, y, w, h, and the last id."""
    boxes, moved = np.empty((len(rows), 4)), np.empty(4)
    for track in tracks:
        track.status = INVISIBLE
    for index in range(len(rows)):
        track, mark = tracks[rows[index]], (status[index] == VISIBLE) - (status[index] == OCCLUDED)
        track.status = status[index]
        if track.status != INVISIBLE and track.id == NO_ID:
            track.id = named = named + 1
        for place in range(HISTORY - 1, -1, -1):
            track.jumps[place] = track.jumps[place - 1] if place else mark
            track.moves[place] = track.moves[place - 4] if place >= 4 else moves[index, place]
        for axis, unit in enumerate(units_of(four(poses[index]))):
            moved[axis] = poses[index, axis] + moves[index, axis] * unit
        left, top, right, bottom = box_of(four(moved))
        store(boxes[index], (left, top, right - left, bottom - top))
        if not coasts:
            store(track.poses[MAIN], four(moved))
    return boxes, named
