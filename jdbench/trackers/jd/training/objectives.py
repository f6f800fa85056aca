"""What the two networks are taught: first to imitate, then to earn rewards."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from jdbench.trackers.jd import networks
from jdbench.trackers.jd.learned import JUMPS
from jdbench.trackers.jd.networks import Weights
from jdbench.trackers.jd.training.clips import CORRECT_IOU
from jdbench.trackers.jd.training.rollouts import EXPLORATION, Transitions
from jdbench.trackers.tensors import upload

VISIBLE, OCCLUDED, INVISIBLE = range(3)  # The jump head's outputs.
TRIES = 8  # Actions sampled in each replayed state. Their mean reward is the baseline.
EPISODE_WEIGHT = 0.05  # Of equation 2, beside each decision's own reward.
LEAST_LOG_PROBABILITY = -8.0  # Without a floor, equation 2 would push a failed episode's actions away for ever.
ENTROPY_WEIGHT = 0.1
RESTRAINT = 0.005  # Holds a diffusion near the proposed box unless rewards clearly draw it away.
GOOD_IOU = 0.7  # Of equation 1.
IOU_REWARD = 2  # Equation 1 alone is flat above that.
IOU_WEIGHT = 4  # Of the mean move's own IoU, whose gradient needs no sampling.
LOST_MOVE, DISTANCE_WEIGHT = 0.2, 0.2
LABEL_SMOOTHING = 0.15
DROPOUT = 0.7  # Of the crops' features.
EVIDENCE_NOISE = 0.25  # A few videos have few objects, and exact evidence would identify each.

# What a jump's mistakes cost, where a correct box earns 1.
MISSED_OCCLUSION, FALSE_OCCLUSION = 0.8, 0.2  # Occlusion is the rarer status.
FALSE_BOX, FALSE_FIRST_BOX = 0.8, 2.0  # The first box of a false track may also switch an id.
# An undetected box is often a near miss, or of an object that hindsight took for gone: most of all behind another.
FALSE_UNDETECTED_BOX, FALSE_HIDDEN_BOX = 0.7, 0.35


class Batch(NamedTuple):
    """The columns of `Transitions` that the networks read, and those that judge them."""

    embedding: Tensor
    detection: Tensor
    cropped_at: Tensor
    cues: Tensor
    evidence: Tensor
    jumps: Tensor
    moves: Tensor
    jumped: Tensor
    diffused: Tensor
    noise: Tensor
    hidden: Tensor
    outcome: Tensor
    rule: Tensor
    status: Tensor
    move: Tensor
    shape: Tensor  # The proposed box's width and height, in units.

    @staticmethod
    def of(steps: Transitions, device: str) -> "Batch":
        def column(values: np.ndarray) -> Tensor:
            kind = torch.half if values.dtype == np.float16 else torch.float  # The crops are most of the memory.
            return torch.as_tensor(values, dtype=torch.long if values.dtype.kind == "i" else kind).to(device)

        statuses = (np.searchsorted(JUMPS, status) for status in (steps.rule, steps.label_status))
        shape = np.exp(steps.pose[:, 3:] * [0.5, -0.5])
        same = (getattr(steps, name) for name in Batch._fields[: Batch._fields.index("rule")])
        return Batch(*map(column, (*same, *statuses, steps.label_move, shape)))

    def take(self, rows: Tensor) -> "Batch":
        """Some rows to learn from, with their evidence blurred."""
        batch = Batch(*(column.index_select(0, rows) for column in self))
        return batch._replace(evidence=batch.evidence + EVIDENCE_NOISE * torch.randn_like(batch.evidence))

    @property
    def real(self) -> Tensor:
        return self.status != INVISIBLE

    def iou(self, moves: Tensor) -> Tensor:
        """Of the moved boxes with the labels, or 0 where none is. `moves` may have a leading dimension."""

        def sides(move: Tensor) -> Tensor:
            return self.shape * torch.stack([move[..., 2] + move[..., 3], move[..., 2]], dim=-1).exp()

        own, expected = sides(moves), sides(self.move)
        reach = (own + expected) / 2 - (moves - self.move)[..., :2].abs()
        shared = torch.minimum(reach, torch.minimum(own, expected)).clamp(min=0)
        return _area(shared) / (_area(own) + _area(expected) - _area(shared)) * self.real


def _area(sides: Tensor) -> Tensor:
    return sides[..., 0] * sides[..., 1]


def _cross_entropy(logits: Tensor, classes: Tensor, smoothing: float = 0.0) -> Tensor:
    """Of each row. Given classes and not probabilities, torch's has no deterministic CUDA kernel."""
    probabilities = (classes[:, None] == torch.arange(logits.shape[1], device=logits.device)).float()
    return functional.cross_entropy(logits, probabilities, reduction="none", label_smoothing=smoothing)


def _embed(weights: Weights, head: str, batch: Batch) -> Tensor:
    kept = torch.rand(batch.embedding.shape[1], device=batch.embedding.device) > DROPOUT
    return networks.embed(weights, head, batch.embedding.float() * (kept / (1 - DROPOUT)))


def _jump(weights: Weights, batch: Batch) -> tuple[Tensor, Tensor]:
    """The policy's logits, and the loss of the paper's network against the labels."""
    paper, logits = networks.jump(weights, _embed(weights, "jump", batch), batch)
    return logits, (_cross_entropy(paper, batch.status % INVISIBLE) * batch.real).mean()


def _diffusion(weights: Weights, batch: Batch) -> tuple[Tensor, Tensor]:
    """The policy's mean moves, and the loss of the paper's network against the labels."""
    paper, moves = networks.diffusion(weights, _embed(weights, "diffusion", batch), batch)
    return moves, _distance(paper, batch)


def _distance(moves: Tensor, batch: Batch) -> Tensor:
    """The paper's sum of squares, levelling off where the object is lost anyway."""
    return (torch.log1p(((moves - batch.move) ** 2).sum(dim=1) / LOST_MOVE**2) * batch.real).mean()


def imitate_jumps(weights: Weights, batch: Batch) -> Tensor:
    """Report what the heuristic reports, with the status that hindsight gives."""
    logits, loss = _jump(weights, batch)
    if logits.shape[1] <= INVISIBLE:
        return loss
    taught = torch.where(batch.real & (batch.rule != INVISIBLE), batch.status, batch.rule)
    return loss + _cross_entropy(logits, taught, LABEL_SMOOTHING).mean()


def imitate_diffusions(weights: Weights, batch: Batch) -> Tensor:
    moves, loss = _diffusion(weights, batch)
    return loss + DISTANCE_WEIGHT * _distance(moves, batch) - IOU_REWARD * batch.iou(moves).mean()


def jump_rewards(batch: Batch, jumps: Tensor, ious: Tensor) -> Tensor:
    """1 for a correct box with the right status, less with the wrong one; a cost for a false box; 0 for silence."""
    correct = 1 - torch.where(batch.status == OCCLUDED, MISSED_OCCLUSION, FALSE_OCCLUSION) * (jumps != batch.status)
    undetected = torch.where(batch.hidden > 0, FALSE_HIDDEN_BOX, FALSE_UNDETECTED_BOX)
    detected = torch.where(batch.jumps[:, 0] == 0, FALSE_FIRST_BOX, FALSE_BOX)
    false = -torch.where(batch.detection >= 0, detected, undetected)
    return torch.where(ious >= CORRECT_IOU, correct, false) * (jumps != INVISIBLE)


def diffusion_rewards(ious: Tensor) -> Tensor:
    """Equation 1."""
    return (ious > GOOD_IOU).float() - (ious < CORRECT_IOU).float()


def mean_rewards(steps: Transitions) -> dict[str, float]:
    """The mean reward of the policies' best actions and of the heuristics', and the share in successful episodes."""
    batch = Batch.of(steps, "cpu")

    def reward(jumps: Tensor, moves: Tensor) -> float:
        ious = batch.iou(moves)
        return (jump_rewards(batch, jumps, ious) + diffusion_rewards(ious) * batch.real).mean().item()

    return {
        "reward": reward(torch.from_numpy(steps.best_jump), batch.diffused),
        "heuristic_reward": reward(batch.rule, torch.zeros_like(batch.move)),
        "success": float(np.mean(steps.outcome > 0)),
    }


def reinforce_jumps(weights: Weights, batch: Batch) -> Tensor:
    logits, loss = _jump(weights, batch)
    log_p = logits.log_softmax(dim=1)
    tried = (log_p - log_p.new_empty(TRIES, *log_p.shape).exponential_().log()).argmax(dim=2)
    rewards = jump_rewards(batch, tried, batch.iou(batch.diffused))
    taken = log_p.gather(1, batch.jumped[:, None] % log_p.shape[1])[:, 0]
    entropy = -(log_p.exp() * log_p).sum(dim=1).mean()
    return loss - _gain(rewards, log_p.gather(1, tried.T).T, batch.outcome, taken) - ENTROPY_WEIGHT * entropy


def reinforce_diffusions(weights: Weights, batch: Batch) -> Tensor:
    moves, loss = _diffusion(weights, batch)
    spread = upload(EXPLORATION, moves.device)

    def log_probability(actions: Tensor) -> Tensor:
        return -(((actions - moves) / spread) ** 2).sum(dim=-1) / 2

    tried = moves.detach() + spread * torch.randn(TRIES, *moves.shape, device=moves.device)
    ious = batch.iou(tried)
    rewards = diffusion_rewards(ious) + IOU_REWARD * ious
    loss = loss - RESTRAINT * log_probability(torch.zeros_like(moves)).mean()
    loss = loss - IOU_WEIGHT * batch.iou(moves).mean()
    return loss - _gain(rewards, log_probability(tried), batch.outcome, log_probability(batch.diffused + batch.noise))


def _gain(rewards: Tensor, tried: Tensor, outcome: Tensor, taken: Tensor) -> Tensor:
    """REINFORCE, from the log probabilities of actions tried now and of those taken in the episode."""
    episodes = outcome * taken.clamp(min=LEAST_LOG_PROBABILITY)
    return ((rewards - rewards.mean(dim=0)) * tried).mean() + EPISODE_WEIGHT * episodes.mean()
