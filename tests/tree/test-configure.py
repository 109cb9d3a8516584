"""Configures the tree with toolkits that are broken, incomplete or old, which small scripts stand in for."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from unittest import SkipTest

from tap_runner import run_tests

ROOT = Path(__file__).resolve().parents[2]


def write_program(name: str, script: str) -> None:
    path = Path("bin", name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def configure(*options: str) -> subprocess.CompletedProcess[str]:
    here = Path.cwd()
    environment = os.environ | {
        "PATH": f"{here / 'bin'}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{here}:{os.environ.get('PKG_CONFIG_PATH', '')}",
    }
    again = ["--reconfigure"] if Path("build/build.ninja").exists() else []
    command = ["meson", "setup", *again, "build", str(ROOT), "-Dwindow=disabled", "-Dtests=false", *options]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def rules_after(result: subprocess.CompletedProcess[str]) -> str:
    assert result.returncode == 0, result.stdout
    return Path("build/build.ninja").read_text()


def test_a_broken_toolkit_costs_only_its_module() -> None:
    write_program("nvcc", '[ "$1" != --list-gpu-code ] || exec echo sm_75; echo unsupported GNU >&2; exit 1')
    Path("mpi.h").write_text("#include <no-such-header.h>\n")  # whatever the system has
    Path("ompi-c.pc").write_text(f"Name: MPI\nDescription: MPI\nVersion: 4.1\nCflags: -I{Path.cwd()}\n")
    result = configure()
    rules = rules_after(result)
    assert "conifer-cli" in rules and "libconifer-cuda" not in rules and "libconifer-mpi" not in rules
    assert re.search("CPU only.*unsupported GNU", result.stdout), result.stdout
    assert re.search("libopenmpi-dev.*one machine only", result.stdout), result.stdout

    for option, cause in {"-Dmpi=enabled": "libopenmpi-dev", "-Dcuda=enabled": "unsupported GNU"}.items():
        result = configure("-Dmpi=auto", option)
        assert result.returncode != 0 and re.search(f"ERROR.*{cause}", result.stdout), result.stdout


def test_native_code_for_the_cards_that_nvcc_knows() -> None:
    found = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    if found is None:
        raise SkipTest("nvcc is not installed")
    nvcc = Path(found).resolve()
    for folder in ("lib", "lib64"):
        Path(folder).symlink_to(nvcc.parents[1] / folder)
    for known, native in {"70 75 80 86": "75 80", "75 80 90 100 110 120": "75 80 90 100 120"}.items():
        listing = " ".join(f"sm_{number}" for number in known.split())
        write_program("nvcc", f"echo {listing}")
        rules = rules_after(configure("-Dcuda=enabled", "-Dmpi=disabled"))
        assert set(re.findall(r"code=sm_(\d+)", rules)) == set(native.split())
        assert "code=compute_" in rules


if __name__ == "__main__":
    run_tests(globals())
