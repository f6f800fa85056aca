"""`aup`: the paper's tracker. docs/aup.md gives the reading of the paper, and what is added to it."""

from dataclasses import dataclass

import torch
from torch import Tensor

from jdbench.trackers.aup import em
from jdbench.trackers.aup.batch import BatchTracker, centres, within
from jdbench.trackers.aup.integral_hog import Canvas, intersect, mass
from jdbench.trackers.aup.rows import State
from jdbench.trackers.crops import Images
from jdbench.trackers.tensors import blend

# In pixels. A smaller target's matches vary more by chance, so they may drop further before it is not visible.
NOISY_BELOW = 16


@dataclass(kw_only=True)
class Aup(BatchTracker):
    """Searches every window within `radius` pixels by EM, then updates its model by EM."""

    radius: int = within(30, 1, 100)
    longest_side: int = within(64, 8, 256)
    sharpness: float = within(40.0, 12, 1000)
    motion: float = within(0.02, 0, 1)
    learning_rate: float = within(0.05, 0, 1)
    anchor: float = within(0.3, 0, 1)
    search_steps: int = within(1, 0, 100)
    update_steps: int = within(1, 0, 100)
    spread: float = within(1.5, 0.1, 100)
    rho: float = within(1.0, 0, 1)
    visible_drop: float = within(0.12, 0, 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        largest = round(self.longest_side / 4) if self._graphs.is_on else 1  # A graph's shapes never change.
        self._canvas = Canvas(2 * self.radius + 1, (largest, largest))

    def prepare(self, boxes: Tensor) -> None:
        width, height = torch.maximum(self._steps(boxes)[1].amax(0), torch.tensor(self._canvas.largest_cell)).tolist()
        if (width, height) != self._canvas.largest_cell:
            self._canvas = Canvas(self._canvas.side, (width, height))
            if self._rows.columns:
                self._rows.replace(self._canvas.plan(*self._steps(self._rows.columns["box"])))

    def start(self, images: Images, boxes: Tensor) -> State:
        side = self._canvas.side
        stride, cell = self._steps(boxes)
        plan = self._canvas.plan(stride, cell)
        first = self._canvas.describe(images, centres(boxes), plan)[..., side * side // 2, None].float()
        steps = torch.arange(-self.radius, self.radius + 1, device=boxes.device)
        moves = torch.cartesian_prod(steps, steps).flip(1) * stride[:, None]
        distance = (moves * moves).sum(2).view(-1, side, side) / self.radius**2
        beyond = (distance > 1).float()
        return plan | {
            "box": boxes,
            "visible": torch.ones_like(boxes[:, :1], dtype=torch.bool),
            "moves": torch.cat([moves, moves * 0], 2),
            "beyond": beyond,
            "penalty": distance * self.motion + beyond,
            "mean_match": torch.zeros_like(boxes[:, 0]),
            "allowed_drop": (NOISY_BELOW / boxes[:, 2:].prod(1).sqrt()).clamp(min=1) * self.visible_drop,
            "first": first,
            "recent": first,
            "likelihood": torch.zeros_like(distance),
            "transition": em.first_transition(len(boxes), side, self.spread, boxes.device),
        }

    def advance(self, images: Images, state: State) -> State:
        box, transition, grid = state["box"], state["transition"], state["beyond"].shape
        each = torch.arange(len(box), device=box.device)
        descriptors = self._canvas.describe(images, centres(box), state)
        masses = mass(descriptors)
        similarity = intersect(descriptors, masses, blend(state["recent"], state["first"], self.anchor).byte())
        counts = em.sharpen(similarity.view(grid) - state["penalty"], self.sharpness)
        likelihood = em.search(counts, state["likelihood"], transition, self.search_steps)
        window = em.peak(likelihood)

        appearance, match = descriptors[each, :, :, window, None], similarity[each, window]
        if self.update_steps:
            visual = em.sharpen(intersect(descriptors, masses, appearance).view(grid) - state["beyond"], self.sharpness)
            for _ in range(self.update_steps):
                likelihood, transition = em.update(counts, likelihood, transition, visual, self.rho)
            window = em.peak(likelihood)

        mean_match = torch.where(state["mean_match"] > 0, state["mean_match"], match)
        visible = match > mean_match - state["allowed_drop"]
        rate = visible.view(-1, 1, 1) * self.learning_rate
        return {
            "box": box + state["moves"][each, window],
            "visible": visible[:, None],
            "mean_match": blend(mean_match, match, self.learning_rate),
            "recent": blend(state["recent"], appearance, rate[..., None]),
            "likelihood": em.recentre(likelihood, window),
            "transition": blend(state["transition"], transition, rate),
        }

    def _steps(self, boxes: Tensor) -> tuple[Tensor, Tensor]:
        """For x and y: pixels per step, and steps per cell."""
        stride = (boxes[:, 2:] / self.longest_side).ceil()
        return stride, (boxes[:, 2:] / stride / 4).round().clamp(min=1).long()
