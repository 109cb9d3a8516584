#!/usr/bin/env python3
"""Measures conifer.learn beside mbir on a GPU: the figures of docs/learning.md.

Usage: measure-learning.py foam:PHOTONS | rock:VIEWS:PHOTONS ...

The foam and the rock are `phantoms/` of the test data, and need CuPy and SciPy.
"""

import os
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
import torch

import conifer
import conifer.learn

DATA = Path(os.environ.get("CONIFER_TEST_DATA", Path(__file__).resolve().parents[3] / "shared"))
sys.path.append(str(DATA / "phantoms"))

CRACK_RADIUS, CRACK_THICKNESS = 14, 1
# Centres, and the axis of each one's normal. They lie between the foam's cells, and between two voxels.
CRACKS = [((32, 24, 8), 0), ((-40, -56, 53), 2)]


def standard(n, views=None):
    return {"source_axis": 3 * n, "source_detector": 6 * n, "pixel": 2, "size": (n, n, n), "voxel": 1} | (
        {"detector": (n, n), "views": views} if views else {}
    )


def crack_shadows(n, vectors):
    """The length of each pixel's rays within the cracks, which are flat ellipsoids."""
    source, middle, across, down = torch.tensor(vectors, device="cuda").view(4, 3)
    k = (torch.arange(3 * n, device="cuda") + 0.5) / 3 - n / 2
    rays = torch.nn.functional.normalize(
        middle - source + k[:, None] * across + k[:, None, None] * down, dim=2
    )
    total = 0
    for centre, axis in CRACKS:
        radii = source.new_tensor([CRACK_THICKNESS / 2 if i == axis else CRACK_RADIUS for i in range(3)])
        start, along = (source - source.new_tensor(centre)) / radii, rays / radii
        a, b = along.square().sum(2), along @ start
        total = total + 2 * (b * b - a * (start @ start - 1)).clamp(min=0).sqrt() / a
    return total.view(n, 3, n, 3).mean((1, 3))


def crack_voxels(axis):
    """The share of each voxel that a crack takes, in a cube of 32 about it."""
    k = np.arange(32) - 15.5
    half = CRACK_THICKNESS / 2 * np.sqrt(np.maximum(1 - (k**2 + k[:, None] ** 2) / CRACK_RADIUS**2, 0))
    return np.moveaxis((abs(k) < 1)[:, None, None] * half, 0, 2 - axis)


def about(middle, centre):
    x, y, z = centre
    return middle[tuple(slice(len(middle) // 2 + at - 16, len(middle) // 2 + at + 16) for at in (-z, -y, x))]


def foam_case(photons, n=512):
    import cupy
    from foam import Foam

    foam, counts = Foam(n, n, photons), np.empty((n, n, n), "u2")
    settings = standard(n) | {"white_level": photons}
    cupy.random.seed(1)
    for view, vectors in enumerate(conifer.Projector(**standard(n, n)).geometry["vectors"]):
        foam.photons = photons * cupy.exp(foam.level * cupy.from_dlpack(crack_shadows(n, vectors)))
        counts[view] = foam.counts(view)
    whole, truth = foam.truth(), foam.truth()
    for centre, axis in CRACKS:
        about(truth, centre)[:] -= foam.level * crack_voxels(axis)

    def depth(middle, centre, axis):
        crack = crack_voxels(axis)
        return (
            np.vdot(about(whole, centre) - about(middle, centre), crack) / np.vdot(crack, crack) / foam.level
        )

    def judge(volume):
        middle, cells = foam.middle(volume), range(-96, 97, 32)
        places = [(x, y, z + 5) for x in cells for y in cells for z in cells]
        sound = [p for p in places if all(np.abs(np.subtract(p, c)).max() >= 32 for c, _ in CRACKS)]
        invented = max(depth(middle, place, axis) for place in sound for axis in (0, 2))
        kept = ", ".join(f"{depth(middle, *crack):.2f}" for crack in CRACKS)
        return f"{error(middle, truth):.4f}; cracks {kept}; deepest of {2 * len(sound)} others {invented:.3f}"

    return counts, settings, judge


@cache
def fine_rock(n):
    from rock import rock

    return rock(n) * np.float32(2.5 / (0.84 * n))


def rock_case(views, photons, n=256):
    from rock import halved

    fine = conifer.Projector(
        **standard(n) | {"size": (2 * n,) * 3, "voxel": 0.5, "pixel": 1}, detector=(2 * n,) * 2, views=views
    )
    integrals = torch.nn.functional.avg_pool2d(fine.forward(torch.from_numpy(fine_rock(n)).cuda()), 2)
    torch.manual_seed(1)
    counts = torch.poisson(photons * torch.exp(-integrals)).cpu().numpy()
    middle = (slice(n // 4, 3 * n // 4),) * 3
    truth = halved(fine_rock(n)[(slice(n // 2, 3 * n // 2),) * 3], (0, 1, 2))
    return (
        counts,
        standard(n) | {"white_level": photons},
        lambda volume: f"{error(volume[middle], truth):.4f}",
    )


def error(found, truth):
    return np.linalg.norm((found - truth).astype(float)) / np.linalg.norm(truth.astype(float))


def measure_learning(case):
    kind, *numbers = case.split(":")
    counts, settings, judge = {"foam": foam_case, "rock": rock_case}[kind](*map(int, numbers))
    for name, reconstruct in (("mbir", conifer.reconstruct), ("learn", conifer.learn.reconstruct)):
        started = time.perf_counter()
        volume = reconstruct(counts, method="mbir", **settings)
        print(f"{case}, {name}: {time.perf_counter() - started:.1f} s, error {judge(volume.array)}")
    print(volume.verdict)


if __name__ == "__main__":
    print(torch.cuda.get_device_name(), "PyTorch", torch.__version__)
    for argument in sys.argv[1:]:
        measure_learning(argument)
