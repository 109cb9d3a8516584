#!/usr/bin/env python3
"""Measures each projector's error against exact projections, and its time on the CPU:
the figures of docs/projector.md.

Usage: measure-interpolation.py CONIFER-CLI
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tifffile

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "setup"))
from orbits import Orbit, error, make_sample, voxelise

SIZE = (64, 64, 32)
PAIRS = ["--projector shear", "--projector ray"]
PAIRS += [f"--interpolation {name}" for name in ("nearest", "linear", "cubic")]


def run(folder, command, array, flags, size=SIZE):
    given, output = Path(folder, "given.tif"), Path(folder, "output.tif")
    tifffile.imwrite(given, np.float32(array), photometric="minisblack")
    grid = ["--size", ",".join(map(str, size)), "--voxel", "1", "--devices", "cpu"]
    subprocess.run([sys.argv[1], command, given, *grid, *flags, "-q", "-o", output], check=True)
    return tifffile.imread(output)


def measure(folder, orbit):
    sample = make_sample(29, 14, grains=60)
    truth, exact = voxelise(sample, SIZE), orbit.line_integrals(sample)
    for pair in PAIRS:
        flags = [*orbit.path(), *orbit.axis(), *pair.split()]
        scan = ["--detector", f"{orbit.columns},{orbit.rows}", "--views", str(orbit.views)]
        errors = [np.linalg.norm(run(folder, "project", truth, flags + scan) - exact) / np.linalg.norm(exact)]
        for method in (
            "--method fdk",
            "--method cg --prior none --iterations 10",
            "--method mbir --strength 1",
        ):
            plain = f"--values attenuation --self-check off {method}".split()
            errors.append(error(run(folder, "reconstruct", exact, flags + plain), truth))
        beam = "cone" if orbit.distance else "parallel"
        print(f"{beam:9} {pair:24}", *(f"{100 * value:7.2f}" for value in errors), flush=True)


def time_pairs(folder, orbit, size=(128, 128, 64)):
    """Processor time, which other work on the machine hardly changes."""
    shapes = {"project": size[::-1], "backproject": (orbit.views, orbit.rows, orbit.columns)}
    scan = ["--detector", f"{orbit.columns},{orbit.rows}", "--views", str(orbit.views), *orbit.path()]
    for pair in PAIRS:
        times_ns = []
        for command, shape in shapes.items():
            before = os.times().children_user
            run(folder, command, np.ones(shape), scan + pair.split(), size)
            times_ns.append(1e9 * (os.times().children_user - before) / np.prod(size) / orbit.views)
        print(f"{'cone' if orbit.distance else 'parallel':9} {pair:24}", *(f"{ns:7.1f}" for ns in times_ns))


if __name__ == "__main__":
    print(f"{'RMS error, %':34} project     fdk      cg    mbir")
    with tempfile.TemporaryDirectory() as scratch:
        measure(scratch, Orbit(columns=68, rows=36, views=100, step=1.8, distance=0, offset=0.3, raised=0.3))
        measure(
            scratch, Orbit(columns=68, rows=40, views=150, step=2.4, distance=200, offset=0.3, raised=0.3)
        )
        print(f"{'Core-nanoseconds a voxel and view':34} forward    back")
        time_pairs(scratch, Orbit(columns=128, rows=64, views=128, step=180 / 128, distance=0))
        time_pairs(scratch, Orbit(columns=128, rows=64, views=128, step=360 / 128, distance=384))
