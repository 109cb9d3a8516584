"""Exact scans of ellipsoids: on a circle or a helix, in laminography, and on curved detectors.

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


def voxelise(sample, size, fine=3):
    x, y, z = ((np.arange(fine * n) + 0.5) / fine - n / 2 for n in size)
    volume = np.zeros((len(z), len(y), len(x)), "f4")
    for middle, radii, density in sample:
        a, b, c = (np.float32((p - m) / r) ** 2 for p, m, r in zip((x, -y, -z), middle, radii, strict=True))
        near = np.ix_(c < 1, b < 1, a < 1)
        volume[near] += density * (c[near[0]] + b[near[1]] + a[near[2]] < 1)
    return volume.reshape(size[2], fine, size[1], fine, size[0], fine).mean((1, 3, 5))


def error(volume, truth, margin=3):
    """Relative RMS, within the field of view."""
    place = np.arange(truth.shape[1]) - (truth.shape[1] - 1) / 2
    inside = np.hypot(place, place[:, None]) < len(place) / 2 - margin
    return np.linalg.norm((volume - truth)[:, inside]) / np.linalg.norm(truth[:, inside])


def window(coarse, middle, radius):
    """The rows and the columns of the rays that may meet a ball, judged by every fourth."""
    aside = coarse[:3] - middle[:, None]
    is_near = (aside * aside).sum(0) - (aside * coarse[3:]).sum(0) ** 2 < (radius + 2.5) ** 2
    lines = (np.flatnonzero(is_near.any(axis)) for axis in (1, 0))
    return tuple(slice(4 * line[0], 4 * line[-1] + 6) if len(line) else slice(0) for line in lines)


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

    def distances(self):
        cone = ["--source-axis", str(self.distance), "--source-detector", str(2 * self.distance)]
        return [*cone, "--pixel", "2"] if self.distance else ["--beam", "parallel", "--pixel", "1"]

    def path(self):
        """The flags that no scan shows."""
        flags = [*self.distances(), "--angle-step", self.step, "--helix-pitch", self.pitch]
        flags += ["--laminography", self.dip, "--centre-row", (self.rows - 1) / 2 - self.raised]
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
        points = points - ways * np.sum(points * ways, 1, keepdims=True)  # nearest the origin, for precision
        grid = np.float32(np.hstack([points, ways]).T).reshape(6, 2 * self.rows, 2 * self.columns)
        coarse = grid[:, 1::4, 1::4]
        cos, sin = np.cos(np.radians(self.dip)), np.sin(np.radians(self.dip))
        dipping = np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]])
        views = np.zeros((self.views, *grid.shape[1:]), "f4")
        for index, view in enumerate(views):
            cos, sin = np.cos(np.radians(index * self.step)), np.sin(np.radians(index * self.step))
            frame = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ dipping
            rise = np.array([0, 0, self.pitch * abs(self.step) * (index - (self.views - 1) / 2) / 360])
            for middle, radii, density in sample:
                seen = np.float32((middle - rise) @ frame)[:, None]
                squeeze = np.float32(frame / radii[:, None])
                near = window(coarse, seen, radii.max())
                point, way = grid[:, near[0], near[1]].reshape(2, 3, view[near].size)
                point, way = squeeze @ (point - seen), squeeze @ way
                a, b, c = (way * way).sum(0), (way * point).sum(0), (point * point).sum(0)
                chords = 2 * np.sqrt(np.maximum(b * b - a * (c - 1), 0)) / a
                view[near] += density * chords.reshape(view[near].shape)
        return views.reshape(self.views, self.rows, 2, self.columns, 2).mean((2, 4))
