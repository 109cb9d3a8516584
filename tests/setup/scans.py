"""Exact scans of random, lopsided samples, spoiled as scans are, and what conifer-cli makes of them.

The projections and the truth are computed here, from the axes of docs/geometry.md, by no code of Conifer's.
"""

import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import tifffile

WHITE = 50000


@dataclass
class Scan:
    columns: int = 64
    rows: int = 48
    views: int = 72
    arc: float = 360
    fan: float = 14  # degrees; 0 for a parallel beam
    offset: float = 2.3  # of the axis from the middle, in pixels
    tilt: float = 0.8
    photons: float = 0
    width: float = 0.8  # of the sample, as a share of the detector's
    grains: int = 14
    is_round: bool = False  # and on the axis, so that only its grains show the turning
    seed: int = 1
    balls: list = field(init=False)

    def __post_init__(self):
        """A voxel is 1 mm. The body is a ball or a tall rod, off the axis, with grains and pores."""
        random = np.random.default_rng(self.seed)
        radius = self.width * self.columns / 2
        height = 4 * self.rows if self.seed % 2 else 0.42 * self.rows
        middle = np.array([*random.uniform(-0.1, 0.1, 2) * radius * (not self.is_round), 0])
        radii = np.array([0.85 * radius, (0.85 if self.is_round else 0.68) * radius, height])
        density = 0.9 / radius
        self.balls = [(middle, radii, density)]
        for _ in range(self.grains):
            way = random.normal(size=3)
            place = (
                way
                / np.linalg.norm(way)
                * random.uniform(0.2, 0.72)
                * np.minimum(radii, [99e9, 99e9, self.rows / 2])
            )
            size = max(1.3, radius * random.uniform(0.03, 0.15))
            self.balls.append(
                (middle + place, size * random.uniform(0.7, 1.3, 3), density * random.choice([-0.5, 1, 1.5]))
            )

    @property
    def distance(self):
        return round(self.columns / 2 / np.tan(np.radians(self.fan / 2)), 1)

    @property
    def centre(self):
        return (self.columns - 1) / 2 + self.offset

    def distances(self):
        if not self.fan:
            return ["--beam", "parallel", "--pixel", "1"]
        return [
            "--source-axis",
            str(self.distance),
            "--source-detector",
            str(2 * self.distance),
            "--pixel",
            "2",
        ]

    def geometry(self):
        return [
            "--centre",
            str(self.centre),
            "--tilt",
            str(self.tilt),
            "--angle-step",
            str(self.arc / self.views),
        ]

    def line_integrals(self):
        across = ((np.arange(2 * self.columns) - 0.5) / 2 - self.centre).astype("f4")
        up = ((self.rows - 1) / 2 - (np.arange(2 * self.rows) - 0.5) / 2).astype("f4")[:, None]
        cos, sin = np.float32([np.cos(np.radians(self.tilt)), np.sin(np.radians(self.tilt))])
        x, z = across * cos - up * sin, up * cos + across * sin
        views = np.zeros((self.views, 2 * self.rows, 2 * self.columns), "f4")
        for view, angle in zip(views, np.radians(np.arange(self.views) * self.arc / self.views), strict=True):
            cos, sin = np.float32([np.cos(angle), np.sin(angle)])
            for middle, radii, density in self.balls:
                depth = middle[0] * sin + middle[1] * cos
                scale = self.distance / (self.distance + depth) if self.fan else 1
                reach = 1.3 * scale * radii.max() + 2
                near = np.ix_(
                    abs(up[:, 0] - scale * middle[2]) < reach + 0.1 * self.columns,
                    abs(across - scale * (middle[0] * cos - middle[1] * sin)) < reach + 0.1 * self.rows,
                )
                u, v = x[near], z[near]
                ray = (u / self.distance, 1, v / self.distance) if self.fan else (0, 1, 0)
                way = (ray[0] * cos + ray[1] * sin, ray[1] * cos - ray[0] * sin, ray[2])
                way = [w / r for w, r in zip(way, radii, strict=True)]
                point = [(p - m) / r for p, m, r in zip((u * cos, -u * sin, v), middle, radii, strict=True)]
                a = sum(w * w for w in way)
                b = sum(w * p for w, p in zip(way, point, strict=True))
                inside = np.maximum(b * b - a * (sum(p * p for p in point) - 1), 0)
                view[near] += 2 * density * np.sqrt(inside * sum(r * r for r in ray)) / a
        return views.reshape(self.views, self.rows, 2, self.columns, 2).mean((2, 4))

    def counts(self):
        share = np.exp(-self.line_integrals())
        if self.photons:
            share = np.random.default_rng(self.seed).poisson(self.photons * share) / self.photons
        return np.float32(self.white * share)

    @property
    def white(self):
        return min(WHITE, 65535 / (1 + 6 / np.sqrt(self.photons))) if self.photons else WHITE

    def truth(self):
        def places(count):
            return (np.arange(2 * count, dtype="f4") - 0.5) / 2 - (count - 1) / 2

        x, y, z = places(self.columns), -places(self.columns)[:, None], -places(self.rows)[:, None, None]
        volume = np.zeros((2 * self.rows, 2 * self.columns, 2 * self.columns), "f4")
        for middle, radii, density in self.balls:
            volume[sum(((p - m) / r) ** 2 for p, m, r in zip((x, y, z), middle, radii, strict=True)) < 1] += (
                density
            )
        return volume.reshape(self.rows, 2, self.columns, 2, self.columns, 2).mean((1, 3, 5))

    def error(self, volume, truth):
        """Relative RMS, in the middle two thirds of the slices and within the field of view."""
        if volume.shape != truth.shape:
            return np.inf
        place = np.arange(self.columns) - (self.columns - 1) / 2
        inside = np.hypot(place, place[:, None]) < self.columns / 2 - abs(self.offset) - 5
        middle = slice(self.rows // 6, self.rows - self.rows // 6)
        return np.linalg.norm((volume - truth)[middle][:, inside]) / np.linalg.norm(truth[middle][:, inside])


def views(counts, kind="u2"):
    counts = np.clip(np.round(counts), 0, 65535) if kind == "u2" else counts
    return {f"view_{index:04d}.tif": image.astype(kind) for index, image in enumerate(counts)}


@dataclass
class Outcome:
    status: int
    said: str
    volume: np.ndarray | None = None
    report: dict | None = None

    def found(self):
        return {finding["setting"]: finding["value"] for finding in self.report["findings"]}


def write(folder, files):
    for name, image in files.items():
        (Path(folder) / name).parent.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(Path(folder) / name, image)


def reconstruct(program, folder, flags):
    output, report = f"{folder}-volume.tif", Path(f"{folder}-report.json")
    command = [program, "reconstruct", str(folder), *flags, "-o", output, "--report", str(report)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        return Outcome(done.returncode, done.stderr)
    volume = tifffile.imread(output)
    return Outcome(0, done.stderr, volume.reshape(-1, *volume.shape[-2:]), json.loads(report.read_text()))
