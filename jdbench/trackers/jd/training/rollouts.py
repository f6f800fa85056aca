"""Running the tracker over a clip, and judging each of its decisions against the labels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from jdbench.boxes import Floats, iou
from jdbench.trackers.jd.checkpoint import Checkpoint
from jdbench.trackers.jd.evidence import State
from jdbench.trackers.jd.geometry import move_between, moved, to_box, to_pose
from jdbench.trackers.jd.learned import JUMPS, LearnedPolicies, association_of, best_jumps
from jdbench.trackers.jd.parameters import LearnedParameters
from jdbench.trackers.jd.process import Process
from jdbench.trackers.jd.tracklets import NONE, Statuses
from jdbench.trackers.jd.training.clips import CORRECT_IOU, IGNORED, Clip
from jdbench.trackers.jd.training.owners import Owners
from jdbench.tracks import NO_ID, Ints, Status

EXPLORATION = np.array([0.03, 0.025, 0.02, 0.02])  # The spread of a diffusion around the policy's mean.
EPISODE_FRAMES = (30, 300)
SUCCESS_SHARE = 0.4
DISCOUNT = 0.95


@dataclass
class Transitions(State):
    """States, with what was done in them and what should have been."""

    best_jump: Ints  # The output of the jump head that the policy prefers,
    jumped: Ints  # and the one that was sampled.
    diffused: Floats  # The policy's mean,
    noise: Floats  # and how far from it the move was sampled.
    label_status: Statuses  # Invisible where the track stands for no label.
    label_move: Floats
    outcome: Floats  # Equation 2's weight: 1 or -1 by the episode's success, discounted from its end.


class Explorer(LearnedPolicies):
    """Policies that sample their actions, or else follow the heuristics, and keep what they saw."""

    def __init__(self, checkpoint: Checkpoint, parameters: LearnedParameters, random: Generator, imitate: bool) -> None:
        super().__init__(checkpoint, parameters.device, parameters.together)
        self._random, self._imitate, self.width = random, imitate, self.width + checkpoint.design.features
        self.taken: list[tuple[State, Ints, Ints, Floats, Floats]] = []

    def embed(self, image: Tensor, boxes: Tensor) -> Tensor:
        features = self.features(image, boxes)
        return torch.cat([self.project(features), features], dim=1)

    def act(self, state: State) -> tuple[Statuses, Floats]:
        if self._imitate:
            best = jumps = np.searchsorted(JUMPS, state.rule)
            moves = np.zeros((len(state), 4))
        else:
            logits, moves = self.propose(state)
            best, jumps = best_jumps(logits), (logits + self._random.gumbel(size=logits.shape)).argmax(axis=1)
        features: Any = state.embedding[:, LearnedPolicies.width :].astype(np.float16)
        noise = self._random.normal(0, EXPLORATION, moves.shape) * (not self._imitate)
        self.taken.append((replace(state, embedding=features), best, jumps, moves, noise))
        return self.settle(state, jumps, moves + noise)


def roll_out(
    clip: Clip, checkpoint: Checkpoint, parameters: LearnedParameters, random: Generator, imitate: bool, hindsight: bool
) -> Transitions:
    """Every decision of one run. The labels may be from `hindsight`."""
    clip, parameters = clip.reduced(), replace(parameters, frame_rate=clip.rate, graphs=False)
    explorer = Explorer(checkpoint, parameters, random, imitate)
    process = Process(parameters, explorer, parameters.horizon, association_of(parameters, checkpoint))
    owners = Owners(clip.detections.id.max(initial=0) + 1, clip.rate)
    follows, has_owned = np.full(len(clip.detections), NO_ID), np.zeros(len(clip.detections) + 1, bool)
    labels = []
    for frame, found in zip(clip.frames(), clip.detections.by_frame(len(clip)), strict=True):
        process.update(frame, found)
        state, ids = explorer.taken[-1][0], np.append(found.id[process.read_rows], NO_ID)
        owners.update(process.tracks, ids[:-1])
        # A track stands for the label that it was last detected on, until another takes that over.
        seen = ids[state.detection]
        follows[state.serial[np.isin(follows[state.serial], seen[seen >= 0])]] = NO_ID
        follows[state.serial[seen != NO_ID]] = seen[seen != NO_ID]
        has_owned[owners.serials] = True
        labels.append(follows[state.serial])

    states, *actions = zip(*explorer.taken, strict=True)
    state, label = State.concat(list(states)), np.concatenate(labels)
    frames = np.repeat(np.arange(1, len(clip) + 1), list(map(len, states)))
    rows, matched = _find(frames, label, clip)
    status, move = np.full(len(state), Status.INVISIBLE, np.int8), np.zeros((len(state), 4))
    status[rows], move[rows] = (
        clip.labels.status[matched],
        move_between(state.pose[rows], to_pose(clip.labels.box[matched])),
    )
    status[~has_owned[state.serial]] = (
        Status.INVISIBLE
    )  # To report who turns out to be a lost track is to switch an id.
    columns: list[Any] = [*vars(state).values(), *map(np.concatenate, actions), status, move, np.zeros(len(state))]
    steps = Transitions(*columns)
    steps.outcome = _outcomes(steps, random)
    judged = label != IGNORED
    if hindsight:  # It cannot tell what became of a track that the video's end caught undetected.
        last_detected, detected = np.zeros(process.born, np.int64), steps.detection != NONE
        np.maximum.at(last_detected, steps.serial[detected], frames[detected])
        cut_off = np.isin(steps.serial, states[-1].serial) & (frames > last_detected[steps.serial])
        judged &= ~cut_off | (status != Status.INVISIBLE)
    return steps[judged]


def _find(frames: Ints, ids: Ints, clip: Clip) -> tuple[Ints, Ints]:
    """The positions of those that have a label, and its row."""
    known, wanted = (clip.labels.frame << 32) + clip.labels.id, (frames << 32) + ids
    [rows], order = np.isin(wanted, known).nonzero(), np.argsort(known)
    return rows, order[np.searchsorted(known, wanted[rows], sorter=order)]


def _outcomes(steps: Transitions, random: Generator) -> Floats:
    """Cut each track's life into episodes. One succeeds if enough of its boxes are correct."""
    boxes, expected = (to_box(moved(steps.pose, moves)) for moves in (steps.diffused, steps.label_move))
    correct = (iou(boxes, expected) >= CORRECT_IOU) & (steps.label_status != Status.INVISIBLE)
    outcome = np.zeros(len(steps))
    for serial in np.unique(steps.serial):
        life = np.flatnonzero(steps.serial == serial)
        cuts = random.integers(*EPISODE_FRAMES, len(life) // EPISODE_FRAMES[0], endpoint=True).cumsum()
        for episode in np.split(life, cuts[cuts <= len(life) - EPISODE_FRAMES[0]]):
            sign = 1 if correct[episode].mean() >= SUCCESS_SHARE else -1
            outcome[episode] = sign * DISCOUNT ** np.arange(len(episode))[::-1]
    return outcome
