"""A lopsided sample with exact projections, worked out from the manual's axes alone."""

import importlib
import re
from contextlib import contextmanager
from unittest import SkipTest

import numpy as np

GRID = {"size": (28, 24, 20), "voxel": 0.5}
ORBIT = {"source_axis": 60, "source_detector": 120, "pixel": 1}
SCAN = {"detector": (36, 26), "views": 40}
ALL = GRID | ORBIT | SCAN
# x, y, z, radius and attenuation.
BALLS = [(1.0, 0.5, 0.3, 4.0, 0.04), (2.5, 1.5, 1.5, 1.6, 0.06)]


def vectors():
    at_zero = np.array([[0, -60, 0], [0, 60, 0], [1, 0, 0], [0, 0, -1]], float)
    angles = -2 * np.pi * np.arange(SCAN["views"]) / SCAN["views"]
    turns = [[[np.cos(a), -np.sin(a), 0], [np.sin(a), np.cos(a), 0], [0, 0, 1]] for a in angles]
    return np.array([at_zero @ np.transpose(turn) for turn in turns]).reshape(-1, 12)


def offsets(count, parts):
    return (np.arange(count * parts) + 0.5) / parts - count / 2


def line_integrals():
    columns, rows = SCAN["detector"]
    source, middle, across, down = vectors().reshape(-1, 4, 1, 1, 3).swapaxes(0, 1)
    rays = middle - source + offsets(columns, 2)[:, None] * across + offsets(rows, 2)[:, None, None] * down
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    total = 0
    for *centre, radius, level in BALLS:
        miss_squared = (np.cross(rays, centre - source) ** 2).sum(-1)
        total = total + 2 * level * np.sqrt(np.maximum(radius**2 - miss_squared, 0))
    return total.reshape(-1, rows, 2, columns, 2).mean((2, 4)).astype("f4")


def voxels():
    nx, ny, nz = GRID["size"]
    x, y, z = (offsets(n, 3) * GRID["voxel"] for n in (nx, ny, nz))
    y, z = -y[:, None], -z[:, None, None]
    total = sum(level * ((x - a) ** 2 + (y - b) ** 2 + (z - c) ** 2 < r**2) for a, b, c, r, level in BALLS)
    return total.reshape(nz, 3, ny, 3, nx, 3).mean((1, 3, 5)).astype("f4")


def error(found, truth):
    return np.linalg.norm(np.asarray(found) - truth) / np.linalg.norm(truth)


def need(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        raise SkipTest(f"{name} is not installed") from None


@contextmanager
def raises(kind, words=""):
    try:
        yield
    except kind as caught:
        assert re.search(words, str(caught)), f"{caught!r} does not say {words!r}"
    else:
        raise AssertionError(f"no {kind.__name__}")
