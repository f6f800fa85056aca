"""Joining a video's tracks that are one object: agglomerative clustering on log odds, of tracks that never meet."""

import numpy as np
from scipy.sparse import csr_array

from jdbench.boxes import Floats
from jdbench.trackers.jd.appearance import unit
from jdbench.trackers.jd.geometry import to_pose, units
from jdbench.trackers.jd.tracklets import NONE, Vectors
from jdbench.tracks import Ints, Mask, Tracks

MOST_TRACKS = 2000  # That are compared at once, in order of birth.
END_SECONDS = 0.5  # Over which the velocity at a track's end is measured.
GATE, GAP_COST = 1.5, 1.0  # The odds of a perfect fit, and their fall with each second.
SPREAD, SPREAD_GROWTH = np.array([0.25, 0.15, 0.15]), np.array([0.4, 0.15, 0.1])  # Of x, y and log height; a second.
LEAST_PLACE_ODDS = -3.0  # Where their ends say nothing, as for one who left and came back.
TOP_SPEED = 6.0  # In sizes a second.
APPEARANCE_WEIGHT, DIFFERENT_QUANTILE, LEAST_EVEN = 15.0, 0.95, 0.6
VOTE = 4.0  # The odds from each run that had the two in one track.
NEVER = -1e9


def join(tracks: Tracks, votes: Ints, embeddings: list[Vectors], drift: Floats, rate: float) -> Tracks:
    """Each row has `votes`, its tracks in other runs, and `embeddings` of each kind, as long as they are to count.

    `drift` is the camera's, by frame.
    """
    parts, ids = [part for _, part in tracks.by_id()], np.unique(tracks.id, return_inverse=True)[1]
    members = csr_array((np.ones(len(ids), np.float32), (ids, np.arange(len(ids)))), (len(parts), len(ids)))
    sums, clusters = [members @ some for some in embeddings], np.arange(len(parts))
    present, ballots = (
        csr_array((np.ones(len(ids)), (ids, tracks.frame)), (len(parts), len(drift) + 1)),
        np.zeros((len(parts), 2), int),
    )
    ballots[ids] = votes
    births = np.argsort([part.frame[0] for part in parts], kind="stable")
    for first in range(0, len(parts), MOST_TRACKS):
        some = births[first : first + MOST_TRACKS]
        place = _place_odds([parts[index] for index in some], drift, rate)
        place += VOTE * ((ballots[some, None] == ballots[some]) & (ballots[some] != NONE)).sum(axis=2)
        apart = (present[some] @ present[some].T).toarray() > 0
        clusters[some] = some[_cluster(place, apart, [one[some] for one in sums])]
    return tracks.replace(id=clusters[ids])


def _place_odds(tracks: list[Tracks], drift: Floats, rate: float) -> Floats:
    """(T, T): that the later of two tracks goes on from the earlier, by their ends."""
    span, ends = max(1, round(END_SECONDS * rate)), []
    for track in tracks:
        poses = to_pose(track.box) - np.pad(drift[track.frame - 1], ((0, 0), (0, 2)))
        for end, inner in ((0, min(span, len(track) - 1)), (-1, max(-1 - span, -len(track)))):
            seconds = track.frame[[end, inner]] / rate
            ends.append([seconds[0], *poses[end], *(poses[end] - poses[inner])[:2] / (seconds[0] - seconds[1] or 1)])
    firsts, lasts = np.array(ends[::2])[None], np.array(ends[1::2])[:, None]
    gap = firsts[..., :1] - lasts[..., :1]
    step, unit_sizes = (
        firsts[..., 1:4] - lasts[..., 1:4],
        (units(firsts[..., 1:5]) + units(lasts[..., 1:5]))[..., :3] / 2,
    )
    walked = np.pad((firsts[..., 5:] + lasts[..., 5:]) / 2 * gap, ((0, 0), (0, 0), (0, 1)))
    spread = unit_sizes * (SPREAD + SPREAD_GROWTH * gap.clip(min=0))
    distance = np.minimum(*(((miss / spread) ** 2).sum(axis=2) for miss in (step - walked, step)))
    odds = np.maximum(GATE - GAP_COST * gap[..., 0] - distance / 2, LEAST_PLACE_ODDS)
    odds[(gap[..., 0] <= 0) | (np.linalg.norm(step / unit_sizes, axis=2) > 1 + TOP_SPEED * gap[..., 0])] = (
        LEAST_PLACE_ODDS
    )
    category = np.array([track.category[0] for track in tracks])
    return np.where(category[:, None] == category, np.maximum(odds, odds.T), NEVER)


def _cluster(place: Floats, apart: Mask, sums: list[Vectors]) -> Ints:
    """Each track's cluster, as one of its tracks. Clusters that are each other's best are merged, round by round."""
    clusters = np.arange(len(place))
    centres = [unit(one).mean(axis=0) for one in sums]

    def similarity() -> Floats:
        looks = [unit(unit(one) - centre) for one, centre in zip(sums, centres, strict=True)]
        return np.asarray(sum(one @ one.T for one in looks) / len(looks))

    # Tracks that meet show how alike two different objects can be.
    different = similarity()[np.triu(apart, 1)] if sums else np.zeros(0)
    even = max(LEAST_EVEN, np.quantile(different, DIFFERENT_QUANTILE) if len(different) else 0)
    while True:
        odds = place + (APPEARANCE_WEIGHT * (similarity() - even) if sums else 0)
        odds[apart] = NEVER
        best, rows = odds.argmax(axis=1), np.arange(len(odds))
        [kept] = ((best[best] == rows) & (rows < best) & (odds[rows, best] > 0)).nonzero()
        if not len(kept):
            return clusters
        for into, gone in zip(kept, best[kept], strict=True):
            clusters[clusters == gone] = into
            place[into] = place[:, into] = np.maximum(place[into], place[gone])
            apart[into] = apart[:, into] = apart[into] | apart[gone]
            apart[gone] = apart[:, gone] = True
            for one in sums:
                one[into] += one[gone]
