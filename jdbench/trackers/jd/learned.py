"""The networks as the process's policies and its association."""

import math

import numpy as np
import torch
from torch import Tensor

from jdbench.boxes import Floats
from jdbench.trackers.jd import networks
from jdbench.trackers.jd.association import Association, assign
from jdbench.trackers.jd.checkpoint import Checkpoint
from jdbench.trackers.jd.embedders import Embedder
from jdbench.trackers.jd.evidence import State
from jdbench.trackers.jd.networks import EMBEDDING
from jdbench.trackers.jd.pairs import PRIOR, Pairs, find_pairs
from jdbench.trackers.jd.parameters import LearnedParameters, Parameters
from jdbench.trackers.jd.process import Process
from jdbench.trackers.jd.stem import Stem
from jdbench.trackers.jd.tracklets import INVISIBLE, NONE, OCCLUDED, VISIBLE, Record, Records, Statuses, Vectors
from jdbench.tracks import Ints, Mask
from jdbench.utils.jit import jit

JUMPS = np.array([VISIBLE, OCCLUDED, INVISIBLE], np.int8)  # By the jump head's outputs.
HEADS = ("jump", "diffusion")

LEAST_MATCH = -2.5  # The log odds of a match, under the default gate.
LEAST_OBJECT, LEAST_NEW = 0.0, -2.0  # The log odds of a birth: that it is an object, and that it is a new one.
COASTING_TRUST = 0.4  # The share of an undetected track's diffusion that is made.
NO_ODDS, LARGEST_LOGIT, LEAST_PROBABILITY = -12.0, 50.0, 1e-4

# More of the hand-weighted odds than the network was taught with. They hold a track to its detections when the network
# wavers; and most with frames, of which training has few.
PRIOR_WITH_PIXELS, PRIOR_WITHOUT = 5.0, 0.5


@jit
def best_jumps(logits: Vectors) -> Ints:
    """Visible or occluded, whichever is likelier, unless invisible is likelier than both together."""
    jumps = np.empty(len(logits), np.int64)
    for row, logit in enumerate(logits):
        is_shown = len(logit) < 3 or np.logaddexp(logit[0], logit[1]) > logit[2]
        jumps[row] = int(logit[1] > logit[0]) if is_shown else 2
    return jumps


@jit
def _restrain(status: Statuses, moves: Floats, clear: Mask, detection: Ints) -> None:
    """The jump leans on its past, and could keep a clear box occluded. A move without a detection is a guess."""
    for row in range(len(status)):
        status[row] = VISIBLE if clear[row] and status[row] == OCCLUDED else status[row]
        for axis in range(4):
            moves[row, axis] *= COASTING_TRUST if detection[row] == NONE else 1.0


class LearnedPolicies:
    """Convolutions and embeddings run on the device. The small last layers run on the host, because they read
    the assignment of detections, which is made there: so a frame needs only one synchronisation."""

    width = 2 * EMBEDDING

    def __init__(self, checkpoint: Checkpoint, device: str, together: bool = True) -> None:
        self._design, self._together = checkpoint.design, together
        self._stem = Stem().to(device)
        embeddings = (name for name in checkpoint.weights if name.startswith("embedding"))
        self._embeddings = {name: checkpoint.weights[name].detach().to(device) for name in embeddings}
        self._heads = checkpoint.arrays(*HEADS)

    def features(self, image: Tensor, boxes: Tensor) -> Tensor:
        return self._stem.features(image, boxes, self._design.crop)

    def project(self, features: Tensor) -> Tensor:
        return torch.cat([networks.embed(self._embeddings, head, features) for head in HEADS], dim=1)

    def embed(self, image: Tensor, boxes: Tensor) -> Tensor:
        return self.project(self.features(image, boxes))

    def propose(self, state: State) -> tuple[Vectors, Floats]:
        """The logit of each jump, and the mean diffusion."""
        _, logits = networks.jump(self._heads, state.embedding[:, :EMBEDDING], state)
        _, moves = networks.diffusion(self._heads, state.embedding[:, EMBEDDING : 2 * EMBEDDING], state)
        return logits, moves.astype(np.float64)

    def act(self, state: State) -> tuple[Statuses, Floats]:
        logits, moves = self.propose(state)
        return self.settle(state, best_jumps(logits), moves)

    def settle(self, state: State, jumps: Ints, moves: Floats) -> tuple[Statuses, Floats]:
        """The actions, within the paper's rules where those are in force."""
        status, moves = JUMPS[jumps], moves.copy()
        if not self._design.evidence:
            status[state.rule == INVISIBLE] = INVISIBLE
        if self._design.association:
            _restrain(status, moves, state.clear, state.detection)
        return status, moves if self._together else moves * (status == state.status)[:, None]


class LearnedAssociation(Association):
    """Lost tracks compete for detections with all others. With frames, the hand-weighted re-identification follows."""

    is_learned = True

    def __init__(self, parameters: Parameters, checkpoint: Checkpoint) -> None:
        super().__init__(parameters)
        self._network = checkpoint.arrays("association")
        self._least = LEAST_MATCH + Parameters.gate - parameters.gate
        self._appearance = parameters.colour_weight / Parameters.colour_weight

    def match(self, tracks: Records, detections: Records, similarity: Vectors, scene: Record) -> tuple[Ints, Ints]:
        pairs = find_pairs(tracks, detections, similarity, scene, self._appearance * scene["has_pixels"])
        weight = PRIOR_WITH_PIXELS if scene["has_pixels"] else PRIOR_WITHOUT
        logits = self.judge(pairs) + weight * pairs.inputs[:, PRIOR]
        return assign(_note_odds(tracks, detections, pairs.rows, pairs.columns, logits, self._least))

    def judge(self, pairs: Pairs) -> Vectors:
        return np.asarray(networks.associate(self._network, pairs.inputs, pairs.rows - NONE, pairs.columns))

    def births(self, detections: Records) -> Mask:
        if self._parameters.confident is None:
            return np.asarray((detections["objectness"] > LEAST_OBJECT) & (detections["birth_odds"] > LEAST_NEW))
        return super().births(detections)


def association_of(parameters: Parameters, checkpoint: Checkpoint) -> Association:
    return LearnedAssociation(parameters, checkpoint) if checkpoint.design.association else Association(parameters)


def learned_process(parameters: LearnedParameters, checkpoint: Checkpoint, embedder: Embedder | None = None) -> Process:
    policies = LearnedPolicies(checkpoint, parameters.device, parameters.together)
    return Process(parameters, policies, parameters.horizon, association_of(parameters, checkpoint), embedder)


@jit
def _note_odds(
    tracks: Records, detections: Records, rows: Ints, columns: Ints, logits: Vectors, least: float
) -> Floats:
    """Write log odds into the records. Returns the gain (N, M) of each match: how much likelier it is than a birth.

    A detection is one of its pairs' tracks, a new object, or false: a softmax, in which false has a logit of 0.
    """
    gains, totals = np.zeros((len(tracks), len(detections))), np.ones(len(detections))
    for index, column in enumerate(columns):
        totals[column] += math.exp(min(logits[index], LARGEST_LOGIT))
    for track in tracks:
        track.odds = track.rival_odds = NO_ODDS
    new = 0.0
    for index, column in enumerate(columns):
        share, real = math.exp(min(logits[index], LARGEST_LOGIT)) / totals[column], 1 - 1 / totals[column]
        if rows[index] == NONE:  # A detection's first pair.
            found, new = detections[column], share
            found.objectness, found.birth_odds, found.odds = _odds(real), _odds(new), _odds(real - new)
            continue
        track, gains[rows[index], column] = tracks[rows[index]], share - new - 1 / (1 + math.exp(-least))
        if _odds(share) > track.odds:
            track.odds, track.rival_odds = _odds(share), _odds(real - new - share)
    return gains


@jit
def _odds(probability: float) -> float:
    return math.log((max(probability, 0.0) + LEAST_PROBABILITY) / (1 - probability + LEAST_PROBABILITY))
