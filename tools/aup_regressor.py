"""Train aup-plus's box regressor on pairs of crops, of labelled targets and of synthetic shapes.

python tools/aup_regressor.py DATASET...

The held-out videos of aup_ablation.py are left out. It takes about three minutes on one core.
"""

import json
import sys
from typing import NamedTuple

import cv2
import numpy as np
import torch
from aup_ablation import is_held_out
from safetensors.torch import save_file

import jdbench
from jdbench.metrics.single import valid_gt
from jdbench.trackers.aup import AupPlus, region, regression
from jdbench.trackers.aup.mobilenet import STRIDE, mobilenet
from jdbench.trackers.aup.plus import DEEP_CELL
from jdbench.tracks import Status

CELLS = 8
SIDE = STRIDE * (CELLS - 1) + 1  # Of a crop, in pixels.
TEMPLATES, VIEWS = 2, 6  # Of one target at a time. Each template is paired with each view.
DRAWS, STEPS, BATCH = 16_000, 24_000, 64
SYNTHETIC = 0.4  # Their share of the draws.
SECONDS_APART = 2.5
# Deviations of the box's error: of its centre, and of the logarithms of its size and shape.
CENTRE_ERROR, SIZE_ERROR, SHAPE_ERROR = 0.14, 0.19, 0.15


class Video(NamedTuple):
    name: str
    images: list
    rate: float
    targets: list  # Each one's frame indices and boxes.


def read(datasets):
    for sequence in (one for path in datasets for one in jdbench.open_dataset(path).sequences):
        if not is_held_out(sequence.name):
            frames = sequence.find_frames()
            clear = (one.gt[valid_gt(one.gt) & (one.gt.status != Status.OCCLUDED)] for one in sequence.targets())
            targets = [(gt.frame - 1, gt.box) for gt in clear if len(gt) > 10]
            yield Video(sequence.name, list(frames.images()), frames.rate, targets)


def turned(angle):
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def warp(image, centre, matrix):
    """A crop whose pixel at `offset` from its middle is the image's at `centre + matrix @ offset`."""
    affine = np.column_stack([matrix, centre - 0.5 - matrix @ np.full(2, (SIDE - 1) / 2)])
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    return cv2.warpAffine(image, affine, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE).astype(np.float32)


def labelled(video, random):
    """Gives, for each view, the target's size and a function that crops around it."""
    frames, boxes = video.targets[random.integers(len(video.targets))]
    middle, spread = random.integers(len(frames)), SECONDS_APART * video.rate * random.exponential()
    while True:
        row = int(abs((middle + random.normal() * spread + len(frames)) % (2 * len(frames) - 1) - len(frames) + 1))
        image, box = video.images[frames[row % len(frames)]], boxes[row % len(frames)]
        yield box[2:], lambda offset, matrix, image=image, box=box: warp(image, box[:2] + box[2:] / 2 + offset, matrix)


def synthetic(videos, random):
    """The same for a shape of a few ellipses, which move a little, on a ground that changes."""

    def anywhere():
        images = videos[random.integers(len(videos))].images
        image = images[random.integers(len(images))]
        return image, random.uniform(0.15, 0.85, 2) * image.shape[1::-1]

    (texture, source), (ground, place), unrest = anywhere(), anywhere(), random.uniform(0, 1)
    parts = random.normal([0, 0, 2.8, 2.8, 0], [9, 9, 0.4, 0.4, 90], (random.integers(1, 5), 5))
    while True:
        mask = np.zeros((160, 160), np.uint8)
        for x, y, width, height, angle in parts + random.normal(0, [3, 3, 0.1, 0.1, 15], parts.shape) * unrest:
            cv2.ellipse(mask, ((80 + x, 80 + y), (2 * np.exp(width), 2 * np.exp(height)), angle), 1, cv2.FILLED)
        box = np.array(cv2.boundingRect(mask), float)
        centre, slip = box[:2] + box[2:] / 2, random.normal(0, 4, 2) * unrest
        behind = anywhere() if random.random() < 0.3 else (ground, place + random.normal(0, 15, 2))

        def crop(offset, matrix, mask=mask, centre=centre, slip=slip, behind=behind):
            cover = warp(mask.astype(np.float32), centre + offset, matrix)[..., None]
            front = warp(texture, source + centre - 80 + slip + offset, matrix)
            return cover * front + (1 - cover) * warp(behind[0], behind[1] + offset, matrix)

        yield box[2:], crop


def draw(views, random):
    """Crops of one target, and for each the box's place and size in the crop, and the correction to the true box."""
    channels = [0, 0, 0] if random.random() < 0.2 else random.permutation(3)
    mirror = np.diag(np.exp(random.normal(0, 0.15, 2)) * (random.choice([-1, 1]), 1))
    upright, sway = turned(random.integers(4) * np.pi / 2 * (random.random() < 0.3)), random.choice([0, 0, 0.1, 0.4])
    crops, rows = [], []
    for number, (size, crop) in zip(range(TEMPLATES + VIEWS), views, strict=False):
        to_view = turned(random.normal(0, sway)) @ upright @ mirror
        true = np.sqrt(to_view**2 @ size**2)  # The box around the ellipse that fitted the labelled one.
        resized = random.normal(0, SIZE_ERROR) + random.normal(0, SHAPE_ERROR) * np.array([1, -1])
        error = np.append(random.normal(0, CENTRE_ERROR, 2), resized) * (number >= TEMPLATES) * random.uniform(0.5, 1.4)
        sides, place = true / np.exp(error[2:]), random.uniform(-0.5, 0.5, 2) * (number >= TEMPLATES)
        cell = (sides + AupPlus.context * np.sqrt(sides.prod())) * DEEP_CELL / region.SIDE
        to_image = np.linalg.inv(to_view)
        pixels = crop(to_image @ (-error[:2] * sides - place * cell), to_image * (cell / STRIDE))[..., channels]
        if random.random() < 0.2:
            pixels = cv2.blur(pixels, random.integers(1, 8, 2).tolist())
        if number >= TEMPLATES and random.random() < 0.15:  # An occluder.
            (x, y), (width, height) = random.integers(10, 75, 2), random.integers(15, 38, 2)
            pixels[y : y + height, x : x + width] = pixels[:height, :width].copy()
        crops.append((pixels * np.exp(random.normal(0, 0.2))).clip(0, 255))
        rows.append(np.concatenate([np.append(place, sides / cell) / ((CELLS - 1) / 2), error]))
    return torch.tensor(np.stack(crops), dtype=torch.float32), torch.tensor(np.stack(rows), dtype=torch.float32)


@torch.no_grad()
def pairs(videos, random):
    """The similarities and the corrections of one target's pairs."""
    is_synthetic = random.random() < SYNTHETIC
    views = synthetic(videos, random) if is_synthetic else labelled(videos[random.integers(len(videos))], random)
    crops, rows = draw(views, random)
    maps, (place, size, error) = mobilenet("cpu")(crops.permute(0, 3, 1, 2)), rows.split([2, 2, 4], 1)
    first, later = torch.cartesian_prod(torch.arange(TEMPLATES), TEMPLATES + torch.arange(VIEWS)).T
    templates = regression.pool(maps, place, size, regression.TEMPLATE)[first]
    searched = regression.pool(maps, place, size, regression.SEARCH)[later]
    return regression.similarities(templates, searched).half(), error[later]


def train(volumes, errors, steps):
    """By the likelihood of a Laplace distribution, whose width the network gives too."""
    network = regression.Regressor()
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=steps, pct_start=0.1)
    for rows in torch.randint(len(errors), (steps, BATCH)):
        correction, spread = network.estimate(volumes[rows].float())
        optimizer.zero_grad()
        ((correction - errors[rows]).abs() / spread + spread.log()).mean().backward()
        optimizer.step()
        schedule.step()
    return network


def main(*datasets):
    torch.set_num_threads(1)
    torch.manual_seed(0)
    videos, random = list(read(datasets)), np.random.default_rng(0)
    volumes, errors = map(torch.cat, zip(*(pairs(videos, random) for _ in range(DRAWS)), strict=True))
    notes = {"trained_on": json.dumps([{"name": video.name} for video in videos])}
    save_file(train(volumes, errors, STEPS).state_dict(), regression.WEIGHTS, notes)


if __name__ == "__main__":
    main(*sys.argv[1:])
