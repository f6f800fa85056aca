"""Random clips of a video, as other cameras and detectors might have seen it."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from jdbench.boxes import Floats, from_corners, to_corners
from jdbench.trackers.jd.appearance import unit
from jdbench.trackers.jd.geometry import moved, occluders, occlusion, to_box, to_pose
from jdbench.trackers.jd.training.clips import Clip
from jdbench.tracks import Tracks

CLIP_FRAMES = 200
LEAST_RATE = 3
THINNED, REDETECTED, HIDING, CROWDED = 0.25, 0.3, 0.35, 0.3  # The shares of clips.
NOISE_SHAPE = np.array([1, 1, 1, 2])  # In each coordinate of a pose.
WITH_APPEARANCE, WITHOUT_COLOUR = 0.35, 0.15  # Of those without frames, and of those with them.

# The ranges of simulated detectors.
NOISE, NOISE_MEMORY = (0.0, 0.07), 0.6  # In units; and its correlation from one detection to the next.
BLIND_FROM, BLIND_SPREAD = (0.25, 0.9), (0.6, 1.4)  # The occlusion from which they miss, and how that varies.
CUT = 0.0, 0.6  # Their least score.
MERGING = 0.0, 1.0  # How far an occluder's box grows over one that is missed.
HIDDEN_SECONDS, SECONDS_PER_HIDING = (0.1, 4.0), 12

# Of overlaid objects: the share that are taken; and, where they hide another, its noise, loss of score and occlusion.
OVERLAID, COVERED_NOISE, COVERED_LOSS = (0.3, 1.0), 0.06, 0.5
COVERED_BLIND_FROM, COVERED_BLIND_SPREAD = (0.6, 1.0), (0.8, 1.2)

# The ranges of simulated embeddings, whose objects are unit vectors.
WIDTH = 16
EMBEDDING_NOISE, EMBEDDING_DRIFT, DRIFT_SECONDS = (0.1, 0.5), (0.2, 1.0), 3.0


def sample(video: Clip, random: Generator) -> Clip:
    """A random stretch, perhaps played backwards, at a lower frame rate, or in a mirror."""
    most = max(1, int(video.rate / LEAST_RATE))
    stride = min(1 + random.geometric(0.5), most) if random.random() < THINNED else 1
    span = CLIP_FRAMES * stride
    first = np.clip(random.integers(-span // 2, len(video) - span // 2), 0, max(stride - 1, len(video) - span))
    clip = video[min(first, len(video) - 1) : first + span : stride][:: random.choice([1, -1])]
    return clip.mirrored() if random.random() < 0.5 else clip


def for_policies(video: Clip, random: Generator) -> Clip:
    clip = sample(video, random)
    return redetected(clip, random) if random.random() < REDETECTED else clip


def for_association(video: Clip, random: Generator, hindsight: bool) -> Clip:
    """Labels from `hindsight` lack the hard cases, so some are made."""
    clip = for_policies(video, random)
    if hindsight and random.random() < CROWDED:
        clip = overlaid(clip, video, random)
    if random.random() < HIDING:
        clip = with_hiding(clip, random)
    if not clip.embeddings:
        return with_appearance(clip, random) if random.random() < WITH_APPEARANCE else clip
    return replace(clip, embeddings=[]) if random.random() < WITHOUT_COLOUR else clip


def redetected(clip: Clip, random: Generator) -> Clip:
    """By a detector with noisier boxes, which is blind to what is partly covered."""
    found = clip.detections
    noise = random.uniform(*NOISE) * _wander(found, 4, NOISE_MEMORY, random) * NOISE_SHAPE
    kept = occlusion(found) * (found.id >= 0) < random.uniform(*BLIND_FROM) * random.uniform(*BLIND_SPREAD, len(found))
    kept &= found.score >= random.uniform(*CUT)
    boxes, front = to_corners(to_box(moved(to_pose(found.box), noise))), occluders(found)
    [lost] = (~kept & (found.id >= 0)).nonzero()
    union = np.column_stack(
        [np.minimum(boxes[lost], boxes[front[lost]])[:, :2], np.maximum(boxes[lost], boxes[front[lost]])[:, 2:]]
    )
    boxes[front[lost]] += random.uniform(*MERGING) * random.random((len(lost), 1)) * (union - boxes[front[lost]])
    return replace(clip, detections=found.replace(box=from_corners(boxes))).keep(kept)


def with_hiding(clip: Clip, random: Generator) -> Clip:
    """With objects undetected for a while, as behind a pillar."""
    found = clip.detections
    kept, [labelled] = np.ones(len(found), bool), (found.id >= 0).nonzero()
    for row in random.choice(labelled, random.poisson(len(labelled) / clip.rate / SECONDS_PER_HIDING)):
        frames = clip.rate * np.exp(random.uniform(*np.log(HIDDEN_SECONDS)))
        kept &= (found.id != found.id[row]) | (np.abs(found.frame - found.frame[row]) > frames / 2)
    return clip.keep(kept)


def overlaid(clip: Clip, video: Clip, random: Generator) -> Clip:
    """With the objects of another stretch passing through, so that crossings have known answers."""
    stride = round(video.rate / clip.rate)
    other = video[random.integers(max(1, len(video) - len(clip) * stride)) :: stride][: len(clip)]
    other = other.mirrored() if random.random() < 0.5 else other
    chosen = np.flatnonzero(random.random(video.labels.id.max() + 1) < random.uniform(*OVERLAID))
    other = other.keep(np.isin(other.detections.id, chosen))
    added = other.detections.replace(id=other.detections.id + video.labels.id.max() + 1)
    both = replace(
        clip,
        detections=Tracks.concat([clip.detections, added]),
        embeddings=[np.concatenate(kind) for kind in zip(clip.embeddings, other.embeddings, strict=True)],
        expected=np.concatenate([clip.expected, other.expected]),
    )
    before = np.concatenate([occlusion(clip.detections), occlusion(added)])
    order = np.argsort(both.detections.frame, kind="stable")
    both = both.keep(order)
    found = both.detections
    newly = occlusion(found) - before[order]
    noise = COVERED_NOISE * newly[:, None] * _wander(found, 4, NOISE_MEMORY, random) * NOISE_SHAPE
    score = found.score * (1 - COVERED_LOSS * newly**2 * random.random(len(found)))
    both = replace(both, detections=found.replace(box=to_box(moved(to_pose(found.box), noise)), score=score))
    return both.keep(newly < random.uniform(*COVERED_BLIND_FROM) * random.uniform(*COVERED_BLIND_SPREAD, len(found)))


def with_appearance(clip: Clip, random: Generator) -> Clip:
    """With made-up embeddings: each object's own, which drifts, and is mixed with its occluder's."""
    found = clip.detections
    own = random.normal(size=(found.id.max(initial=0) + 3, WIDTH))[found.id]
    own += random.uniform(*EMBEDDING_DRIFT) * _wander(found, WIDTH, np.exp(-1 / (DRIFT_SECONDS * clip.rate)), random)
    covered, front = occlusion(found)[:, None], occluders(found)
    own[found.id < 0] = own[front[found.id < 0]] + random.normal(size=(np.count_nonzero(found.id < 0), WIDTH))
    mixed = unit(((1 - covered) * own + covered * own[front]).astype(np.float32))
    noise = random.uniform(*EMBEDDING_NOISE) * _wander(found, WIDTH, NOISE_MEMORY, random) / WIDTH**0.5
    return replace(clip, embeddings=[unit(mixed + noise.astype(np.float32))])


def _wander(found: Tracks, width: int, memory: float, random: Generator) -> Floats:
    """Unit Gaussian noise for each detection, which an object's next detection remembers."""
    noise, order = np.zeros((len(found), width)), np.lexsort((found.frame, found.id))
    noise[order] = lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=noise.shape), axis=0)
    return noise
