"""Tracking offline, which also gives training its pseudo-labels."""

import numpy as np

from jdbench.trackers.jd.association import Association
from jdbench.trackers.jd.geometry import occlusion
from jdbench.trackers.jd.joining import join
from jdbench.trackers.jd.linker import Linker
from jdbench.trackers.jd.parameters import Parameters
from jdbench.trackers.jd.recording import Recording
from jdbench.trackers.jd.smoothing import complete
from jdbench.trackers.jd.tracklets import NONE
from jdbench.trackers.tensors import own_blas_thread
from jdbench.tracks import Ints, Tracks

LEAST_HITS = 3
LEAST_CONFIDENCE = 0.68  # A track's mean.


@own_blas_thread()
def hindsight(video: Recording, parameters: Parameters, association: Association | None) -> Tracks:
    """Detections that a run forwards and a run backwards both put together, joined across gaps, and completed.

    Ids count from 1, in order of appearance.
    """
    found = video.detections
    forwards, backwards = (_serials(video, Linker(parameters, association), step) for step in (1, -1))
    [rows] = ((forwards != NONE) | (backwards != NONE)).nonzero()
    ids = np.unique((forwards[rows] << 32) + backwards[rows], return_inverse=True)[1]
    hits = np.bincount(ids)
    kept = ((hits >= LEAST_HITS) & (np.bincount(ids, found.score[rows]) >= LEAST_CONFIDENCE * hits))[ids]
    rows, rate, drift = rows[kept], parameters.frame_rate, video.drift()
    clearness = (found.score * (1 - occlusion(found)))[rows] ** 2
    looks = [some[rows] * clearness[:, None].astype(np.float32) for some in video.embeddings]
    tracks = join(found[rows].replace(id=ids[kept]), np.column_stack([forwards, backwards])[rows], looks, drift, rate)
    tracks = complete(tracks, drift, rate)
    _, firsts, ids = np.unique(tracks.id, return_index=True, return_inverse=True)
    return tracks.replace(id=1 + np.argsort(np.argsort(firsts))[ids])


def _serials(video: Recording, linker: Linker, step: int) -> Ints:
    """The track of each detection."""
    serials = np.full(len(video.detections), NONE)
    for read in video.play(linker, step):
        found = linker.tracks["detection"]
        serials[read[found[found != NONE]]] = linker.tracks["serial"][found != NONE]
    return serials
