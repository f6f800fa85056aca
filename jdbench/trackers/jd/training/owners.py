"""Which track each label belongs to, while a tracker makes mistakes."""

import numpy as np

from jdbench.trackers.jd.tracklets import NONE, Records
from jdbench.tracks import Ints

HANDOVER_SECONDS = 1.0


class Owners:
    """A label stays with its first track until others have had its detections for a while.

    So the right match may be a lost track, though a young one has taken its place; and a swap is to be undone at once.
    """

    def __init__(self, labels: int, rate: float) -> None:
        self.serials = np.full(labels + 2, NONE)  # By label. The last two are for the negative ids.
        self.latest = self.serials.copy()  # The track that last had its detection.
        self._strayed, self._patience = np.zeros(labels + 2, np.int64), HANDOVER_SECONDS * rate

    def update(self, tracks: Records, labels: Ints) -> None:
        """After a frame whose detections have these labels."""
        found = tracks["detection"]
        [rows] = (np.append(labels, NONE)[found] >= 0).nonzero()
        serials, labels = tracks["serial"][rows], labels[found[rows]]
        self.latest[labels] = serials
        strays = self.serials[labels] != serials
        self._strayed[labels] = (self._strayed[labels] + 1) * strays
        for serial, label in zip(serials[strays].tolist(), labels[strays].tolist(), strict=True):
            is_free = self.serials[label] not in tracks["serial"] and serial not in self.serials
            if is_free or self._strayed[label] > self._patience:
                self.serials[self.serials == serial], self.serials[label], self._strayed[label] = NONE, serial, 0
