"""Trains the network so that its images of some views predict the others.

That loss involves the whole volume, so it is minimised in rounds. Each takes one step of the loss's gradient
from the network's present images, through the projector, and trains on patches of what that reaches. Where
the rounds come to rest, the loss's gradient in the weights is zero.
"""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ._network import Network
from ._views import Views


@dataclass(frozen=True)
class Recipe:
    steps: int
    width: int
    patch: int
    batch: int
    rounds: int = 3
    rate: float = 2e-3


def choose_recipe(shape: Sequence[int], device: torch.device, steps: int | None) -> Recipe:
    if device.type != "cuda":
        return Recipe(400 if steps is None else steps, width=24, patch=24, batch=4)
    # A small scan is sooner learnt by heart.
    usual = min(max(round(2.5 * math.prod(shape) ** (1 / 3)), 400), 2000)
    return Recipe(usual if steps is None else steps, width=32, patch=64, batch=12)


@dataclass
class Fold:
    arrays: Tensor
    """The network's two inputs, from the other views, and then its target."""
    views: Views


def _draw_patch(folds: Sequence[Fold], sides: Sequence[int], dice: random.Random) -> Tensor:
    """From the upright cylinder in the volume, as the corners are not in every view."""
    arrays = dice.choice(folds).arrays
    radius, angle = math.sqrt(dice.random()), dice.uniform(0, 2 * math.pi)
    place = dice.random(), (1 + radius * math.sin(angle)) / 2, (1 + radius * math.cos(angle)) / 2
    for axis, (share, side) in enumerate(zip(place, sides, strict=True), 1):
        arrays = arrays.narrow(axis, round(share * (arrays.shape[axis] - side)), side)
    return arrays


def _draw_batch(folds: Sequence[Fold], sides: Sequence[int], count: int, dice: random.Random) -> Tensor:
    batch = torch.stack([_draw_patch(folds, sides, dice) for _ in range(count)])
    if sides[1] == sides[2] and dice.random() < 0.5:
        batch = batch.transpose(3, 4)
    return batch.flip([axis for axis in (2, 3, 4) if dice.random() < 0.5])


def train(folds: Sequence[Fold], recipe: Recipe, seed: int, report: Callable[[float], object]) -> Network:
    shape, dice = folds[0].arrays.shape[1:], random.Random(seed)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network = Network(shape, recipe.width)
    network.to(folds[0].arrays.device, memory_format=torch.channels_last_3d)
    # A thin volume has wider patches.
    across = round(math.sqrt(recipe.patch**3 / min(shape[0], recipe.patch)))
    wanted = recipe.patch, across, across
    sides = [min(side, most) // n * n for side, most, n in zip(shape, wanted, network.cube, strict=True)]
    optimiser = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99))
    for step in range(recipe.steps):
        if step % math.ceil(recipe.steps / recipe.rounds) == 0:
            for fold in folds:
                image = network.denoise(fold.arrays[:2]) if step > 0 else fold.arrays[0].float()
                fold.arrays[2] = image + fold.views.correction(image)
        done = step / recipe.steps
        optimiser.param_groups[0]["lr"] = recipe.rate * min(20 * done + 0.02, 1, 1.5 * (1 - done))
        batch = _draw_batch(folds, sides, recipe.batch, dice)
        optimiser.zero_grad()
        torch.nn.functional.mse_loss(network(batch[:, :2]), batch[:, 2].float()).backward()
        optimiser.step()
        report(done)
    return network
