"""What the Python tests of this folder share."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def make_locale(name: str) -> dict[str, str]:
    """Compiles it in the current folder, and returns the environment that chooses it."""
    if not Path("/usr/share/i18n/locales", name).exists():
        raise unittest.SkipTest("there are no locale sources")
    subprocess.run(["localedef", "-i", name, "-f", "ISO-8859-1", Path.cwd() / name], check=True)
    # The C library itself leaks when LOCPATH is set.
    return {"LOCPATH": str(Path.cwd()), "LC_ALL": name, "ASAN_OPTIONS": "detect_leaks=0"}


def read_with_teem(path: str) -> tuple[NDArray[Any], dict[str, Any]]:
    """Returns a NRRD file's pages and its numeric fields, as pynrrd would."""
    if shutil.which("teem-unu") is None:
        raise unittest.SkipTest("teem-unu is not installed")
    subprocess.run(["teem-unu", "save", "-i", path, "-f", "nrrd", "-e", "raw", "-o", "teem.nhdr"], check=True)
    lines = Path("teem.nhdr").read_text().splitlines()
    fields = dict(line.split(": ", 1) for line in lines if ": " in line and not line.startswith("#"))
    header: dict[str, Any] = {key: float(fields[key]) for key in ("old min", "old max") if key in fields}
    for key in ("space directions", "space origin"):
        header[key] = np.array([v.strip("()").split(",") for v in fields[key].split()], float).squeeze()
    depth = {"float": "float32", "unsigned short": "uint16", "unsigned char": "uint8"}[fields["type"]]
    return np.fromfile("teem.raw", depth).reshape([int(n) for n in fields["sizes"].split()][::-1]), header


def run_tests(names: dict[str, Any]) -> None:
    """Runs each function named test_* in an empty folder, and reports it in the Test Anything Protocol."""
    tests = [
        test
        for name, test in names.items()
        if name.startswith("test_") and os.getenv("CONIFER_TEST_ONLY", "") in name
    ]
    print(f"1..{len(tests)}")
    for number, test in enumerate(tests, 1):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            try:
                test()
                print(f"ok {number} {test.__name__}")
            except unittest.SkipTest as reason:
                print(f"ok {number} {test.__name__} # SKIP {reason}")
