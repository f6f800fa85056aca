"""`aup-plus`: a coarse search by a deep filter and a fine one by STRCF's, then size, box regression and recovery."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from jdbench.trackers.aup import distractors, foreground, memory, motion, redetection, regression, scale
from jdbench.trackers.aup.batch import BatchTracker, centres, within
from jdbench.trackers.aup.deep import DeepFilter, describe
from jdbench.trackers.aup.motion import Verdict
from jdbench.trackers.aup.region import SIDE, Region, column_and_row, lanczos
from jdbench.trackers.aup.rows import State
from jdbench.trackers.correlation import correlate, strcf_confine, strcf_fit, strcf_start
from jdbench.trackers.crops import Images, Patch
from jdbench.trackers.tensors import blend

SMALLEST = 12.0  # A target with a shorter mean side, in pixels, is given the context of one this large.
DEEP_CELL = 3.0  # In the fine filter's cells.
PATCH = 14  # The most pixels read for each deep cell.
CROWDED = 2.0  # The motion prior's extra weight beside a distractor, over the weight of that one's own cost.
DEEP_SHARE = 0.6  # Of a match's quality.
SURE, CALM = 0.75, 2.0  # Below this quality, or above this innovation variance, the deep filter runs on every frame.


class Search(NamedTuple):
    """Where a frame is searched, in pixels, and the target's size in cells."""

    patch: Patch
    forecast: Tensor
    centre: Tensor
    size: Tensor
    cell: Tensor
    cells: Tensor
    crowding: Tensor  # How near the forecast is to a distractor, from 0 to 1.


class Coarse(NamedTuple):
    """The deep filter's findings. `quality` and `lead` are 0 for a target that it was not due for."""

    maps: list[Tensor]
    sample: Tensor
    response: Tensor
    mean: Tensor
    quality: Tensor
    places: Tensor  # Of its columns and rows, in pixels.
    lead: Tensor  # From the search's centre to its best place, where the fine region is centred, in cells.


class Fine(NamedTuple):
    bins: Tensor
    probability: Tensor
    features: Tensor
    mean: Tensor
    move: Tensor  # From the region's centre to the match, in cells.
    innovation: Tensor
    qualities: Tensor  # The fine filter's, and the deep one's if it ran.


@dataclass(kw_only=True)
class AupPlus(BatchTracker):
    """Searches a region that follows the target's size, then updates what it knows as far as it trusts the match."""

    context: float = within(3.0, 1, 6)
    stiffness: float = within(25.0, 1, 1000)
    anchor: float = within(0.3, 0, 1)
    colour: float = within(1.3, 0, 10)
    deep: float = within(2.0, 0, 10)
    deep_cells: int = within(14, 12, 32)
    deep_every: int = within(2, 1, 100)
    deep_steps: int = within(1, 0, 20)
    regression: float = within(0.18, 0, 1)
    distractors: float = within(0.15, 0, 10)
    motion: float = within(0.1, 0, 10)
    scale_rate: float = within(1.0, 0, 1)
    aspect_rate: float = within(0.5, 0, 1)
    recover: bool = True

    cpu_pass = 1  # Products round by their number of rows, and each target has its own need of the deep filter.

    def __post_init__(self) -> None:
        super().__post_init__()
        self._region, self._deep = Region(self.device), DeepFilter(self.deep_cells, self.device)
        self._scale = scale.ScaleFilter(self.scale_rate, self.aspect_rate, self.device)
        self._regressor = regression.regressor(self.device)
        self._deep_reach = DEEP_CELL * (self.deep_cells - 1) / 2  # In cells, from the middle deep cell to the last.

    @classmethod
    def provenance(cls, parameters: Any) -> dict[str, Any]:
        return regression.provenance()

    def start(self, images: Images, boxes: Tensor) -> State:
        region, centre, size = self._region, centres(boxes), boxes[:, 2:]
        cell, still = self._cell(size), torch.zeros_like(size)
        patch, cells = self._patch(images, centre, cell), size / cell
        crop = region.crop(patch, centre, cell * SIDE)
        colours = foreground.histograms(crop.bins, region.distances(still) / cells[:, :, None])
        features, label = region.describe(crop, foreground.probability(crop.bins, colours)), region.label(cells)
        scale_filter = self._scale.fit(self._scale.describe(patch, centre, size), still)
        deep, maps = self._deep.start(patch, centre, cell * DEEP_CELL, cells / DEEP_CELL)
        own = {
            "box": boxes,
            "colours": colours,
            "label": label,
            "filter": strcf_start(features, label, region.support(cells)),
            "scale_filter": scale_filter,
            "mean_response": still[:, :1, None],
            "mean_deep_response": still[:, :1, None],
            "due": still[:, :1] == 0,
            "first_size": size,
            "first_features": features,
            "first_scale_filter": scale_filter,
        }
        own |= self._regressor.start(maps, cells / self._deep_reach)
        return own | deep | motion.start(boxes) | distractors.start(boxes)

    def advance(self, images: Images, state: State) -> State:
        """A CPU leaves out the deep filter when it is not due. Other devices run it and ignore it, to the same end."""
        box, due, scans = state["box"], state["due"], redetection.is_scanning(state["doubted"])
        is_due = not self._is_plain or bool(due.any())
        search = self._plan(images, state, scans if is_due else None)
        coarse = self._search_coarse(search, state) if is_due and self.deep else None
        fine = self._search_fine(search, coarse, state)
        quality = fine.qualities[:, :1].lerp(fine.qualities[:, -1:], due * DEEP_SHARE)
        verdict, changes = motion.update(state, quality, fine.innovation, search.cell, scans, self.recover)

        trust, move, centre = verdict.trust, fine.move, centres(box) + verdict.move
        size, resized = torch.where(verdict.believed, search.size, box[:, 2:]), None
        if coarse:
            shift, resized = self._regress(search, coarse, move, state).mul_(trust * due).chunk(2, 1)
            centre, move = centre + shift * size, move + shift * search.cells
        centre, distances = centre.clamp_(min=0).minimum(images.size), self._region.distances(move)
        contrast = self._scale.contrast(fine.probability, distances, search.cells).mul_(self.colour)
        size, changes["scale_filter"] = self._scale.update(
            state, self._scale.describe(search.patch, centre, size), contrast, size, resized, trust, self.anchor
        )

        changes |= self._learn_fine(search, fine, move, distances, verdict, state)
        if coarse:
            changes |= self._learn_deep(search, coarse, fine, move, verdict, state)
            changes |= distractors.update(state, coarse.quality, coarse.places, centre, size, verdict.believed, due)
        is_unsure = (quality < SURE) | ~verdict.believed | (changes["innovation_variance"] > CALM)
        return changes | {
            "box": torch.cat([centre.sub(size, alpha=0.5), size], 1),
            "due": is_unsure | (changes["age"] % self.deep_every == 0),
        }

    def _plan(self, images: Images, state: State, scans: Tensor | None) -> Search:
        size, forecast = state["box"][:, 2:], centres(state["box"]) + state["velocity"]
        centre, cell = forecast, self._cell(size)
        if scans is not None:
            extent = cell * (DEEP_CELL * self.deep_cells)
            centre, zoom = redetection.scan(state["doubted"] * scans, forecast, extent, images.size)
            size, cell = size * zoom, cell * zoom
        distractors.coast(state)
        crowding = distractors.crowding(state, forecast, size)
        return Search(self._patch(images, centre, cell), forecast, centre, size, cell, size / cell, crowding)

    def _search_coarse(self, search: Search, state: State) -> Coarse:
        deep, due, cell = self._deep, state["due"], search.cell[:, :, None]
        maps = deep.maps(search.patch, search.centre, search.cell * DEEP_CELL)
        sample = describe(maps)
        response = deep.respond(sample[:, None], state["deep_filter"])[:, 0]
        mean = motion.mean_response(state, "mean_deep_response", response)
        quality, steps = response * (due[..., None] / mean), deep.places * DEEP_CELL
        places = search.centre[:, :, None].addcmul(steps, cell)
        lead = steps[column_and_row(quality - self._cost(search, places, state))]
        return Coarse(maps, sample, response, mean, quality, places, lead * due)

    def _search_fine(self, search: Search, coarse: Coarse | None, state: State) -> Fine:
        region, cell = self._region, search.cell
        centre = search.centre + coarse.lead * cell if coarse else search.centre
        crop = region.crop(search.patch, centre, cell * SIDE)
        probability = foreground.probability(crop.bins, state["colours"])
        features = region.describe(crop, probability)
        response = region.response(correlate(features, state["filter"]))
        mean = motion.mean_response(state, "mean_response", response)
        qualities = [response / mean]
        score = region.mean_foreground(probability, search.cells).mul_(self.colour).add_(qualities[0])
        cost = self._cost(search, centre[:, :, None].addcmul(region.moves, cell[:, :, None]), state)
        if coarse:
            places = (region.moves + coarse.lead[:, :, None]) / DEEP_CELL
            across, down = lanczos(places[..., None] - self._deep.places, 3).unbind(1)
            qualities.append(down @ coarse.quality @ across.mT)
            score += qualities[1] * self.deep
            cost *= state["due"][..., None] * self.deep + 1
        move, found = region.refine(score, score - cost, qualities)
        return Fine(
            crop.bins, probability, features, mean, move, (centre - search.forecast).addcmul_(move, cell), found
        )

    def _cost(self, search: Search, places: Tensor, state: State) -> Tensor:
        """Of each place of a grid, for being far from the forecast or near a distractor."""
        innovations = (places - search.forecast[:, :, None]).div_(search.cell[:, :, None])
        cost = motion.prior_cost(state, innovations).mul_(search.crowding * (CROWDED * self.distractors) + self.motion)
        return cost.add_(distractors.cost(state, places, search.size), alpha=self.distractors)

    def _regress(self, search: Search, coarse: Coarse, move: Tensor, state: State) -> Tensor:
        place, size = (coarse.lead + move) / self._deep_reach, search.cells / self._deep_reach
        return self._regressor.correct(state, coarse.maps, place, size).mul_(self.regression)

    def _learn_fine(
        self, search: Search, fine: Fine, move: Tensor, distances: Tensor, verdict: Verdict, state: State
    ) -> State:
        """The filter relearns a little of the first frame, and then this one."""
        region, rate, weights = self._region, verdict.trust[..., None], state["filter"]
        for features, share in ((state["first_features"], self.anchor), (region.recentre(fine.features, move), 1)):
            weights = strcf_fit(weights, features, state["label"], self.stiffness, rate[..., None] * share)
        seen = foreground.histograms(fine.bins, distances / search.cells[:, :, None])
        return {
            "filter": strcf_confine(weights, region.support(search.cells)),
            "mean_response": _follow(fine.mean, fine.qualities[:, :1], verdict.mean_rate),
            "colours": blend(state["colours"], seen, rate * foreground.RATE),
        }

    def _learn_deep(
        self, search: Search, coarse: Coarse, fine: Fine, move: Tensor, verdict: Verdict, state: State
    ) -> State:
        due = state["due"]
        label = self._deep.label((coarse.lead + move) / DEEP_CELL, search.cells / DEEP_CELL)
        memory.add(state, coarse.sample, label, coarse.response, (verdict.trust * due)[..., None])
        for _ in range(self.deep_steps):
            self._deep.descend(state, due[..., None])
        return {"mean_deep_response": _follow(coarse.mean, fine.qualities[:, 1:], verdict.mean_rate * due)}

    def _cell(self, size: Tensor) -> Tensor:
        """A cell's width and height in pixels."""
        return size.add(size.prod(1, keepdim=True).sqrt_().clamp_(min=SMALLEST), alpha=self.context).div_(SIDE)

    def _patch(self, images: Images, centre: Tensor, cell: Tensor) -> Patch:
        return Patch.cut(images, centre, cell * (DEEP_CELL * self.deep_cells), PATCH * self.deep_cells)


def _follow(mean: Tensor, quality: Tensor, rate: Tensor) -> Tensor:
    """A mean response, moved towards one that is `quality` times it."""
    return mean.addcmul(mean, (quality - 1).mul_(rate)[..., None])
