"""Small scans, and what the conifer-cli of the command line makes of them."""

import json
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
from scans import Scan, reconstruct, views, write

CLI = str(Path(sys.argv[1]).resolve())
SHARED = Path(__file__).resolve().parents[3] / "shared"
SCAN = Scan(columns=64, rows=32, views=64, fan=24, offset=2.3, tilt=1.4, photons=20000, width=0.72)


@cache
def counts():
    return SCAN.counts()


def run(files, *flags):
    folder = f"scan{len(list(Path().iterdir()))}"
    write(folder, files)
    return reconstruct(CLI, folder, [*SCAN.distances(), *flags])


def small_scan(**changes):
    return Scan(**{"columns": 48, "rows": 16, "views": 48, "photons": 20000, "tilt": 0} | changes)


def describe(scan, counts=None, *flags):
    folder = f"scan{len(list(Path().iterdir()))}"
    write(folder, views(scan.counts() if counts is None else counts))
    command = [CLI, "info", folder, *scan.distances(), *flags, "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def distance(outcome, reference):
    return np.linalg.norm(outcome.volume - reference.volume) / np.linalg.norm(reference.volume)


def found_in(description):
    return {finding["setting"]: finding["value"] for finding in description["findings"]}
