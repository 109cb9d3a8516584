"""Exact scans of random, lopsided samples, spoiled as scans are, and what conifer-cli makes of them."""

import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import tifffile
from orbits import Orbit, error, voxelise
from samples import SAMPLES

WHITE = 50000


def blur(pictures, sigma_pixels):
    def weights(count):
        bell = np.exp(-0.5 * (np.subtract.outer(np.arange(count), np.arange(count)) / sigma_pixels) ** 2)
        return bell / bell.sum(1, keepdims=True)

    return weights(pictures.shape[1]) @ pictures @ weights(pictures.shape[2]).T


def harden_and_scatter(depths, seed):
    """The transmission of a beam of two energies, some of which the detector spreads far."""
    spread, haze = np.random.default_rng([seed, 1]).uniform([0.1, 0], [0.6, 0.06])
    share = (np.exp(-(1 + spread) * depths) + np.exp(-(1 - spread) * depths)) / 2
    return (1 - haze) * share + haze * blur(share, depths.shape[2] / 6)


def blur_and_lag(share, seed):
    sigma_pixels, lag = np.random.default_rng([seed, 2]).uniform([0.3, 0], [0.9, 0.04])
    return blur((1 - lag) * share + lag * np.concatenate([share[:1], share[:-1]]), sigma_pixels)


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
    sample: str = "grains"
    is_lifelike: bool = False  # the beam hardens and scatters, and the detector blurs and lags
    balls: list = field(init=False)
    yardsticks: dict = field(init=False, default_factory=dict)

    def __post_init__(self):
        radius = self.width * self.columns / 2
        self.balls = SAMPLES[self.sample](self, np.random.default_rng(self.seed), radius)

    @property
    def orbit(self):
        distance = round(self.columns / 2 / np.tan(np.radians(self.fan / 2)), 1) if self.fan else 0
        shape = self.columns, self.rows, self.views, self.arc / self.views
        return Orbit(*shape, distance, offset=self.offset, tilt=self.tilt)

    @property
    def centre(self):
        return self.orbit.centre

    def distances(self):
        return self.orbit.distances()

    def geometry(self):
        return ["--centre", str(self.centre), "--tilt", str(self.tilt), "--angle-step", str(self.orbit.step)]

    def counts(self):
        depths = self.orbit.line_integrals(self.balls)
        share = harden_and_scatter(depths, self.seed) if self.is_lifelike else np.exp(-depths)
        if self.photons:
            share = np.random.default_rng(self.seed).poisson(self.photons * share) / self.photons
        return np.float32(self.white * (blur_and_lag(share, self.seed) if self.is_lifelike else share))

    @property
    def white(self):
        return min(WHITE, 65535 / (1 + 6 / np.sqrt(self.photons))) if self.photons else WHITE

    def truth(self):
        return voxelise(self.balls, (self.columns, self.columns, self.rows), fine=2)

    def error(self, volume, truth):
        """Relative RMS, in the middle two thirds of the slices and within the field of view."""
        if volume.shape != truth.shape:
            return np.inf
        middle = slice(self.rows // 6, self.rows - self.rows // 6)
        is_offset = abs(self.offset) > self.columns / 10  # which widens the field
        return error(volume[middle], truth[middle], margin=5 + (0 if is_offset else abs(self.offset)))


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
