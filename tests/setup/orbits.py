"""Exact scans along helices, in laminography and on curved detectors, of a lopsided sample full of grains.

Every ray and the truth are computed here, from docs/geometry.md, by no code of Conifer's. A voxel is 1 mm.
"""

from dataclasses import dataclass

import numpy as np


def make_sample(radius, half_height, grains=30, seed=1):
    """Rows of a middle, three radii and a density."""
    random = np.random.default_rng(seed)
    middle, radii = np.array([0.07, -0.05, 0]) * radius, np.array([0.9 * radius, 0.72 * radius, half_height])
    parts = [(middle, radii, 0.9 / radius)]
    for way in random.normal(size=(grains, 3)):
        place = way / np.linalg.norm(way) * random.uniform(0.01, 0.5) ** (1 / 3) * radii
        size = max(1.3, radius * random.uniform(0.03, 0.13)) * random.uniform(0.7, 1.3, 3)
        parts.append((middle + place, size, random.choice([-0.5, 1, 1.5]) * parts[0][2]))
    return parts


def voxelise(sample, size):
    x, y, z = ((np.arange(3 * n) - 1) / 3 - (n - 1) / 2 for n in size)
    volume = np.zeros((len(z), len(y), len(x)), "f4")
    for middle, radii, density in sample:
        a, b, c = (np.float32((p - m) / r) ** 2 for p, m, r in zip((x, -y, -z), middle, radii, strict=True))
        near = np.ix_(c < 1, b < 1, a < 1)
        volume[near] += density * (c[near[0]] + b[near[1]] + a[near[2]] < 1)
    return volume.reshape(size[2], 3, size[1], 3, size[0], 3).mean((1, 3, 5))


def error(volume, truth, margin=3):
    """Relative RMS, within the field of view."""
    place = np.arange(truth.shape[1]) - (truth.shape[1] - 1) / 2
    inside = np.hypot(place, place[:, None]) < len(place) / 2 - margin
    return np.linalg.norm((volume - truth)[:, inside]) / np.linalg.norm(truth[:, inside])


@dataclass
class Orbit:
    columns: int = 48
    rows: int = 40
    views: int = 80
    step: float = 4.5
    distance: float = 150  # to the axis, and as far again to the detector; 0 for a parallel beam
    pitch: float = 0
    dip: float = 0
    is_curved: bool = False
    offset: float = 0  # of the axis from the middle, in pixels
    raised: float = 0  # likewise the source's row
    tilt: float = 0

    @property
    def centre(self):
        return (self.columns - 1) / 2 + self.offset

    def path(self):
        """The flags that no scan shows."""
        cone = ["--source-axis", self.distance, "--source-detector", 2 * self.distance, "--pixel", 2]
        flags = cone if self.distance else ["--beam", "parallel", "--pixel", 1]
        flags += ["--angle-step", self.step, "--helix-pitch", self.pitch, "--laminography", self.dip]
        flags += ["--centre-row", (self.rows - 1) / 2 - self.raised]
        return [*map(str, flags), "--detector-shape", "cylinder" if self.is_curved else "flat"]

    def axis(self):
        return ["--centre", str(self.centre), "--tilt", str(self.tilt), "--direction", "given"]

    def rays(self):
        """A point and a unit direction for 2 x 2 rays a pixel, before the scanner dips, turns and rises."""
        across, up = np.meshgrid(
            (np.arange(2 * self.columns) - 0.5) / 2 - self.centre,
            (self.rows - 1) / 2 - self.raised - (np.arange(2 * self.rows) - 0.5) / 2,
        )
        depth = np.full_like(up, self.distance or 1)
        if self.is_curved:
            across, depth = depth * np.sin(across / depth), depth * np.cos(across / depth)
        cos, sin = np.cos(np.radians(self.tilt)), np.sin(np.radians(self.tilt))
        aside = np.stack([across * cos - up * sin, 0 * up, up * cos + across * sin], -1).reshape(-1, 3)
        ahead = np.outer(depth, [0, 1, 0])
        if not self.distance:
            return aside, ahead
        way = aside + ahead
        return 0 * way + [0, -self.distance, 0], way / np.linalg.norm(way, axis=1, keepdims=True)

    def line_integrals(self, sample):
        points, ways = self.rays()
        moments = np.float32(np.hstack([ways, np.cross(points, ways)])).T.copy()
        cos, sin = np.cos(np.radians(self.dip)), np.sin(np.radians(self.dip))
        dipping = np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]])
        views = np.zeros((self.views, len(ways)), "f4")
        for index, view in enumerate(views):
            cos, sin = np.cos(np.radians(index * self.step)), np.sin(np.radians(index * self.step))
            frame = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ dipping
            rise = np.array([0, 0, self.pitch * abs(self.step) * (index - (self.views - 1) / 2) / 360])
            for middle, radii, density in sample:
                seen = (middle - rise) @ frame
                miss = np.float32(np.hstack([np.cross(seen, np.eye(3)), np.eye(3)])) @ moments
                near = np.flatnonzero(np.einsum("ij,ij->j", miss, miss) < radii.max() ** 2)
                point, way = (points[near] - seen) @ (frame.T / radii), ways[near] @ (frame.T / radii)
                a, b, c = (
                    np.einsum("ij,ij->i", *pair) for pair in ((way, way), (way, point), (point, point))
                )
                view[near] += 2 * density * np.sqrt(np.maximum(b * b - a * (c - 1), 0)) / a
        return views.reshape(self.views, self.rows, 2, self.columns, 2).mean((2, 4))
