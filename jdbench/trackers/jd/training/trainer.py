"""Training in rounds: run the tracker on random clips, and update the networks from its decisions."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from jdbench.boxes import Floats
from jdbench.errors import InputError
from jdbench.trackers.jd.checkpoint import Checkpoint, weights_path
from jdbench.trackers.jd.networks import PAPER, Design, initial_weights
from jdbench.trackers.jd.parameters import LearnedParameters
from jdbench.trackers.jd.training import augmentation, matching, objectives
from jdbench.trackers.jd.training.clips import Clip
from jdbench.trackers.jd.training.objectives import Batch
from jdbench.trackers.jd.training.replay import Replay
from jdbench.trackers.jd.training.rollouts import Transitions, roll_out
from jdbench.trackers.tensors import own_blas_thread, own_threads, reproducible
from jdbench.tracks import Ints, Tracks
from jdbench.utils.hashing import digest

ASSOCIATE, IMITATE, REINFORCE = "associate", "imitate", "reinforce"
OBJECTIVES = {
    IMITATE: {"diffusion": objectives.imitate_diffusions, "jump": objectives.imitate_jumps},
    REINFORCE: {"diffusion": objectives.reinforce_diffusions, "jump": objectives.reinforce_jumps},
}
NOTHING = "nothing to learn from; give videos of moving objects, or other --detections"
LEARNING_RATE, ADAPTING_RATE, LARGEST_GRADIENT = 2.5e-3, 3e-4, 0.2
RELABEL_EVERY = 3  # Rounds of association, after which hindsight asks the better network.
FIRST_RATE, WARM_UP, COOL_DOWN = 0.02, 1 / 30, 1 / 1.5  # Shares: of the learning rate, and of a network's updates.
LENGTH_POWER = 0.3
PASSES = 3  # Over short videos in one round, at most.

# A round of association: its frames, its updates at most, and the frames that earn one.
LINKED_FRAMES, LINK_UPDATES, FRAMES_PER_UPDATE = 10_000, 600, 15
LINK_DECAY = 0.15

# A round of the policies. The paper's crops have 11 times the pixels.
ROUND_FRAMES, PAPER_ROUND_FRAMES = 2000, 500
UPDATES, DECISIONS_PER_UPDATE, BATCH = 300, 20, 512
POLICY_DECAY = 0.05
CLIP_DECISIONS = 1500  # That are kept at most, so that a crowd does not outweigh other scenes.
REPLAY, PAPER_REPLAY = 25_000, 5000  # Decisions kept from episodes that succeeded, and as many from those that failed.


class Trainer:
    """All that changes in training. It can be pickled between rounds, and goes on as if it had never stopped."""

    def __init__(self, checkpoint: Checkpoint, device: str, stages: Sequence[str], seed: int, labels: bool) -> None:
        """Without `labels`, they come from hindsight."""
        self.checkpoint, self.stages, self._seed, self._labels = checkpoint, list(stages), seed, labels
        self.parameters = LearnedParameters(device, paper=checkpoint.design == PAPER)
        self.curve: list[dict[str, Any]] = []
        self._pseudo_labels: list[tuple[Tracks, Ints, Floats]] = []
        self._is_adapting = bool(checkpoint.notes["trained_on"])
        self._can_link = self._is_adapting and checkpoint.design.association
        self._random = np.random.default_rng(seed)
        self._replay = Replay(PAPER_REPLAY if self.parameters.paper else REPLAY)
        weights = checkpoint.weights
        for name in weights:  # The association stays on the host, where it runs.
            weights[name] = weights[name].to("cpu" if name.startswith("association") else device).requires_grad_()
        self._optimizers = {
            network: torch.optim.AdamW(own, betas=(0.9, 0.98), weight_decay=decay, foreach=True)
            for network, decay in (("association", LINK_DECAY), ("jump", POLICY_DECAY), ("diffusion", POLICY_DECAY))
            if (own := [one for name, one in weights.items() if network in name])
        }

    @classmethod
    def begin(
        cls, start: str | Path | None, paper: bool, device: str, rounds: dict[str, int], seed: int, labels: bool = False
    ) -> Self:
        """With new networks, or else those of a file or of a packaged tracker. `rounds` are by stage."""
        if start is None:
            design = PAPER if paper else Design(association=rounds.get(ASSOCIATE, 0) > 0)
            checkpoint = Checkpoint(design, initial_weights(design, seed))
        else:
            checkpoint = Checkpoint.load(weights_path(start, paper))
            if paper and checkpoint.design != PAPER:
                raise InputError(f"{start}: was trained without --paper; leave it out")
        rounds = rounds if checkpoint.design.association else rounds | {ASSOCIATE: 0}
        stages = [stage for stage, count in rounds.items() for _ in range(count)]
        return cls(checkpoint, device, stages, seed, labels)

    def fingerprint(self) -> str:
        return digest(self.checkpoint.to_bytes().hex(), self.stages, self._seed, self.parameters.device)

    def finished(self, videos: list[dict[str, str]]) -> Checkpoint:
        """The networks, with notes of what trained them, now and before."""
        before = self.checkpoint.notes
        notes = {
            "trained_on": before["trained_on"] + [video for video in videos if video not in before["trained_on"]],
            "labels": self._labels or before.get("labels", False),
            "seed": self._seed,
            "curve": before.get("curve", []) + self.curve,
        }
        return Checkpoint(self.checkpoint.design, self.checkpoint.weights, notes)

    @own_threads()  # More gain little on such small networks, and would change the result.
    @own_blas_thread()
    def round(self, videos: Sequence[Clip]) -> dict[str, Any]:
        """The next round. Returns its point of the learning curve."""
        done, stage = len(self.curve), self.stages[len(self.curve)]
        videos = videos if self._labels else self._pseudo_labelled(videos)
        if not (videos := [video for video in videos if (video.detections.id >= 0).any()]):
            raise InputError(NOTHING)
        with reproducible(self.parameters.device, int(self._random.integers(2**31))):
            point = self._teach_association(videos) if stage == ASSOCIATE else self._teach_policies(videos, stage)
        self.curve.append({"round": done + 1, "stage": stage} | point)
        return self.curve[-1]

    def _pseudo_labelled(self, videos: Sequence[Clip]) -> list[Clip]:
        """Hindsight is asked first, and again whenever the association has become better."""
        done, teacher = len(self.curve), self.checkpoint if self._can_link else None
        is_due = self.stages[done] != ASSOCIATE or done % RELABEL_EVERY == 0
        if not done or (self.stages[done - 1] == ASSOCIATE and is_due):
            found = (video.labelled(video.pseudo_labels(teacher), self.parameters.paper) for video in videos)
            self._pseudo_labels = [(one.labels, one.detections.id, one.expected) for one in found]
        return [video.with_labels(*one) for video, one in zip(videos, self._pseudo_labels, strict=True)]

    def _teach_association(self, videos: Sequence[Clip]) -> dict[str, Any]:
        hindsight, lessons = not self._labels, []
        for clip in self._clips(videos, LINKED_FRAMES, partial(augmentation.for_association, hindsight=hindsight)):
            lessons += matching.collect(clip, self.checkpoint, self._can_link, hindsight)
        if not lessons:
            raise InputError(NOTHING)
        batches = matching.batches(lessons, min(LINK_UPDATES, 1 + len(lessons) // FRAMES_PER_UPDATE), self._random)
        loss = self._update("association", batches, lambda batch: matching.loss(self.checkpoint.weights, *batch))
        self._can_link = True
        return {"decisions": sum(len(one.weights) for one in lessons), "association_loss": loss.item()}

    def _teach_policies(self, videos: Sequence[Clip], stage: str) -> dict[str, Any]:
        random, paper, parts = self._random, self.parameters.paper, []
        augment = augmentation.sample if paper else augmentation.for_policies
        for clip in self._clips(videos, PAPER_ROUND_FRAMES if paper else ROUND_FRAMES, augment):
            steps = roll_out(clip, self.checkpoint, self.parameters, random, stage == IMITATE, not self._labels)
            parts.append(steps[random.permutation(len(steps))[:CLIP_DECISIONS]])
        if not len(steps := Transitions.concat(parts)):
            raise InputError(NOTHING)
        self._replay.add(steps, random)
        point = {"decisions": len(steps)} | objectives.mean_rewards(steps)
        return point | {f"{name}_loss": loss.item() for name, loss in self.learn(stage).items()}

    def _clips(self, videos: Sequence[Clip], frames: int, augment: Callable[[Clip, Generator], Clip]) -> Iterator[Clip]:
        """The videos take turns. A longer one has more of them, but far less than in proportion."""
        lengths = np.array([len(video) for video in videos])
        frames, gaps = min(frames, PASSES * lengths.sum()), lengths**-LENGTH_POWER
        turns = gaps * self._random.random(len(videos))
        while frames > 0:
            yield (clip := augment(videos[index := turns.argmin()], self._random))
            frames, turns[index] = frames - len(clip), turns[index] + gaps[index]

    def learn(self, stage: str) -> dict[str, Tensor]:
        """Update each policy from the replay memory, which is uploaded once. Returns their mean losses."""
        steps, weights = self._replay.recall()
        memory, losses = Batch.of(steps, self.parameters.device), {}
        for name, objective in OBJECTIVES[stage].items():
            shape = min(UPDATES, 1 + len(steps) // DECISIONS_PER_UPDATE), BATCH
            draws = torch.from_numpy(self._random.choice(len(steps), shape, p=weights / weights.sum()))
            batches = draws.to(self.parameters.device)
            losses[name] = self._update(
                name, batches, lambda rows, loss=objective: loss(self.checkpoint.weights, memory.take(rows))
            )
        return losses

    def _update(self, network: str, batches: Any, loss_of: Callable[..., Tensor]) -> Tensor:
        """A step for each batch. The learning rate falls to 0 over the network's last rounds. Returns the mean loss."""
        optimizer, losses = self._optimizers[network], []
        own = [(stage == ASSOCIATE) == (network == "association") for stage in self.stages]
        for index, batch in enumerate(batches):
            progress = min(1, (sum(own[: len(self.curve)]) + index / len(batches)) / sum(own))
            rate = ADAPTING_RATE if self._is_adapting else LEARNING_RATE
            optimizer.param_groups[0]["lr"] = rate * min(1, FIRST_RATE + progress / WARM_UP, (1 - progress) / COOL_DOWN)
            optimizer.zero_grad()
            (loss := loss_of(batch)).backward()
            torch.nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], LARGEST_GRADIENT)
            optimizer.step()
            losses.append(loss.detach())
        return torch.stack(losses).mean()
