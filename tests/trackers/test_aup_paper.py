"""The fast forms of the paper's method, against the same mathematics written literally."""

import numpy as np
import pytest
import torch
from scipy.optimize import minimize_scalar

from jdbench import Frame
from jdbench.trackers import correlation
from jdbench.trackers.aup import em
from jdbench.trackers.aup.integral_hog import CELL_TOTAL, STRONGEST, Canvas, intersect, mass
from jdbench.trackers.crops import Images

SIDE = 7


def literal_descriptors(image, centre, cell, stride):
    """Every window's five blocks of 2 by 2 histograms, counted pixel by pixel."""
    region = 4 * cell + SIDE
    places = [
        centre[axis] + (np.arange(region[axis] + 2) - 2 * cell[axis] - SIDE // 2 - 1.5) * stride[axis]
        for axis in (0, 1)
    ]
    columns, rows = (np.clip(one, 0, image.shape[1 - axis] - 1).astype(int) for axis, one in enumerate(places))
    grey = image.sum(2, dtype=float)[np.ix_(rows, columns)]
    dx, dy = grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1]
    bins = np.minimum((np.arctan2(dy, dx) / (2 * np.pi) + 0.5) * 9, 8).astype(int)
    strength = np.floor(8 * np.sqrt(np.hypot(dx, dy)))
    votes = np.floor(np.minimum(strength / strength.mean() / STRONGEST, 1) * (CELL_TOTAL // cell.prod()))

    def block(left, top, width, height):
        corners = [(left + across * width, top + down * height) for down in (0, 1) for across in (0, 1)]
        areas = [np.s_[y : y + height, x : x + width] for x, y in corners]
        scale = 64 * width * height // cell.prod()
        return [np.bincount(bins[area].ravel(), votes[area].ravel(), 9) // scale for area in areas]

    def window(left, top):
        quarters = [(left + across * 2 * cell[0], top + down * 2 * cell[1]) for down in (0, 1) for across in (0, 1)]
        return np.ravel([*(block(*corner, *cell) for corner in quarters), block(left, top, *2 * cell)])

    return np.array([window(left + 1, top + 1) for top in range(SIDE) for left in range(SIDE)])


def test_integral_histograms_give_every_windows_hog():
    image = np.random.default_rng(0).integers(0, 256, (90, 120, 3), np.uint8)
    centres = np.array([(60, 45), (3, 80), (70.5, 30.5), (50, 40)])
    cells, strides = np.array([(3, 5), (6, 2), (1, 1), (16, 16)]), np.array([(1, 1), (1, 1), (2, 3), (1, 1)])
    canvas = Canvas(SIDE, (16, 16))
    plan = canvas.plan(torch.tensor(strides).float(), torch.tensor(cells))
    fast = canvas.describe(Images.of([Frame(1, image)] * len(centres), "cpu"), torch.tensor(centres).float(), plan)
    for descriptors, *target in zip(fast, centres, cells, strides, strict=True):
        literal = literal_descriptors(image, *target)
        assert literal.shape == (SIDE * SIDE, 180)
        difference = np.abs(descriptors.flatten(0, 1).T.numpy() - literal)
        assert difference.max() <= 1  # A vote can round the other way in single precision.
        assert difference.mean() < 0.01

    model = fast[..., 5, None]
    both = fast.sum((1, 2)) + model.sum((1, 2))
    assert intersect(fast, mass(fast), model) == pytest.approx(2 * torch.minimum(fast, model).sum((1, 2)) / both)


def problem(seed):
    generator = torch.Generator().manual_seed(seed)
    counts, likelihood, visual = torch.rand(3, 1, SIDE, SIDE, generator=generator, dtype=torch.float64) + 0.01
    transition = torch.rand(1, 2, 2 * SIDE - 1, generator=generator, dtype=torch.float64)
    return counts, likelihood, visual, transition / transition.sum(2, keepdim=True)


def literal_e_step(counts, likelihood, transition):
    """The expected count of each pair of windows, from the whole transition matrix, and their displacements."""
    rows, columns = np.divmod(np.arange(SIDE * SIDE), SIDE)
    across, down = columns - columns[:, None] + SIDE - 1, rows - rows[:, None] + SIDE - 1
    joint = likelihood.numpy().reshape(-1, 1) * transition[0, 0].numpy()[across] * transition[0, 1].numpy()[down]
    return joint / joint.sum(0) * counts.numpy().ravel(), (across, down)


@pytest.mark.parametrize("seed", range(3))
def test_the_search_is_em_on_the_whole_matrix(seed):
    counts, last, _, transition = problem(seed)
    literal = last + em.UNEXPECTED
    for _ in range(3):
        literal = torch.from_numpy(literal_e_step(counts, literal, transition)[0].sum(1))
    assert em.search(counts, last, transition, 3).flatten() == pytest.approx(literal)


@pytest.mark.parametrize("rho", [0, 0.3, 1])
def test_the_update_maximises_equation_5(rho):
    counts, likelihood, visual, transition = problem(4)
    pairs, displacements = literal_e_step(counts, likelihood, transition)
    new_likelihood, new_transition = em.update(counts, likelihood, transition, visual, rho)

    def loss(value, expected, similar):
        return value - expected * np.log(value) + rho * (value - similar) ** 2

    windows = zip(pairs.sum(1), visual.numpy().ravel(), strict=True)
    best = [minimize_scalar(loss, bounds=(1e-9, 10), args=window).x for window in windows]
    assert new_likelihood.flatten().tolist() == pytest.approx(best, abs=1e-4)
    for axis, displacement in enumerate(displacements):
        assert new_transition[0, axis].numpy() == pytest.approx(
            np.bincount(displacement.ravel(), pairs.ravel()) / pairs.sum()
        )


def test_the_update_learns_a_displacement():
    likelihood = torch.full((1, 15, 15), em.FLOOR)
    likelihood[0, 7, 7] = 1
    counts, transition = likelihood.roll((-1, 2), (1, 2)), em.first_transition(1, 15, 1.5, likelihood.device)
    _, learned = em.update(counts, likelihood, transition, likelihood, 1.0)
    assert (learned[0].argmax(1) - 14).tolist() == [2, -1]


def test_a_filters_fit_is_ridge_regression_over_every_window():
    generator = torch.Generator().manual_seed(0)
    features, before = torch.randn(2, 1, 3, 6, 6, generator=generator, dtype=torch.float64)
    label = torch.randn(1, 1, 6, 6, generator=generator, dtype=torch.float64)
    windows = torch.stack(
        [features.roll((-down, -across), (2, 3)).flatten() for down in range(6) for across in range(6)]
    )
    pull = 2.5 * torch.eye(windows.shape[1], dtype=torch.float64)
    literal = torch.linalg.solve(windows.T @ windows + pull, windows.T @ label.flatten() + pull @ before.flatten())
    fast = correlation.strcf_fit(*map(torch.fft.rfft2, (before, features, label)), stiffness=2.5)
    assert torch.fft.irfft2(fast).flatten() == pytest.approx(literal)
