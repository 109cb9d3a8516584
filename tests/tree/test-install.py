"""Installs a build into a temporary folder, and uses what arrives there as a user would.

Usage: test-install.py BUILD PREFIX
"""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path
from unittest import SkipTest

ROOT = Path(__file__).resolve().parents[2]
BALL_PER_MM = 0.05


def run(*command: str | Path, **variables: str | Path) -> str:
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.check_output(command, encoding="utf-8", env=environment)


def find(prefix: Path, pattern: str) -> Path:
    [path] = prefix.glob(pattern)
    return path


def need_program(name: str) -> None:
    if shutil.which(name) is None:
        raise SkipTest(f"{name} is not installed")


def need_window(prefix: Path) -> None:
    if not (prefix / "bin/conifer").exists():
        raise SkipTest("this build has no window")


def assert_found_the_ball(output: str) -> None:
    assert len(re.findall(r"^iteration \d+:", output, re.MULTILINE)) == 12, output
    assert abs(float(re.findall(r"centre: (\S+)", output)[0]) / BALL_PER_MM - 1) < 0.05, output


def command_line_reconstructs(prefix: Path) -> None:
    program, scan, volume = prefix / "bin/conifer-cli", prefix / "scan", prefix / "volume.tif"
    run(program, "simulate", "-q", "--phantom=shepp-logan", "--detector=32,32", "--views=32", "-o", scan)
    run(program, "reconstruct", "-q", scan, "--size=24,24,24", "-o", volume)
    assert volume.stat().st_size > 4 * 24**3


def library_exports_its_header_only(prefix: Path) -> None:
    declared = set(
        re.findall(r"^\w[^(\n]*\b(conifer_\w+) \(", (prefix / "include/conifer.h").read_text(), re.MULTILINE)
    )
    symbols = run("nm", "-D", "--defined-only", "--format=just-symbols", find(prefix, "**/libconifer.so.0"))
    assert set(symbols.split()) == declared


def c_example_builds_and_runs(prefix: Path) -> None:
    package = find(prefix, "**/pkgconfig/conifer.pc")
    flags = run("pkg-config", f"--define-variable=prefix={prefix}", "--cflags", "--libs", package).split()
    strict = ["-std=c99", "-pedantic", "-Wall", "-Werror"]
    run("cc", *strict, ROOT / "examples/ball.c", *flags, "-o", prefix / "ball")
    assert_found_the_ball(run(prefix / "ball", LD_LIBRARY_PATH=package.parents[1]))


def numpy_example_runs(prefix: Path) -> None:
    if importlib.util.find_spec("numpy") is None:
        raise SkipTest("NumPy is not installed")
    assert_found_the_ball(run(sys.executable, ROOT / "examples/ball.py", find(prefix, "**/libconifer.so.0")))


def man_page_has_every_flag(prefix: Path) -> None:
    page = find(prefix, "**/man1/conifer-cli.1")
    for command in ("reconstruct", "simulate", "bench"):
        flags = set(re.findall(r"--[a-z-]+", run(prefix / "bin/conifer-cli", command, "--help"))) - {"--help"}
        assert flags and flags <= set(re.findall(r"--[a-z-]+", page.read_text().replace("\\-", "-")))


def man_pages_typeset(prefix: Path) -> None:
    need_program("groff")
    pages = list(prefix.glob("**/man1/*.1"))
    assert len(pages) == len(list(prefix.glob("bin/*")))
    checked = subprocess.run(
        ["groff", "-man", "-ww", "-z", "-Tutf8", *pages], capture_output=True, check=True
    )
    assert checked.stderr == b"", checked.stderr


def bash_completes(prefix: Path) -> None:
    script = '. "$1"; COMP_WORDS=("${@:2}"); COMP_CWORD=$(($# - 2)); _conifer "$2"; echo "${COMPREPLY[@]}"'
    completions = find(prefix, "**/completions/conifer-cli")
    for typed, offered in {
        "conifer-cli rec": "reconstruct",
        "conifer-cli reconstruct scan --source-": "--source-axis --source-detector",
        "conifer-cli reconstruct --projector ": "shear ray",
        "conifer-cli info --beam = p": "parallel",
        "conifer-cli reconstruct --flat ": "",
        "conifer-cli bench --case lam": "laminography",
        "conifer --dem": "--demo",
    }.items():
        program, *words = typed.split(" ")
        assert (
            run("bash", "-c", script, "-", completions, prefix / "bin" / program, *words).strip() == offered
        ), typed


def window_has_its_files(prefix: Path) -> None:
    need_window(prefix)
    for pattern in (
        "applications/*.desktop",
        "glib-2.0/schemas/*.gschema.xml",
        "icons/hicolor/scalable/apps/*.svg",
        "metainfo/*.metainfo.xml",
        "mime/packages/*.xml",
    ):
        find(prefix / "share", pattern)
    for language in re.findall(r"^\w+", (ROOT / "po/LINGUAS").read_text(), re.MULTILINE):
        find(prefix, f"share/locale/{language}/LC_MESSAGES/conifer.mo")


def desktop_file_is_valid(prefix: Path) -> None:
    need_window(prefix)
    need_program("desktop-file-validate")
    run("desktop-file-validate", find(prefix, "share/applications/*.desktop"))


def metainfo_is_valid(prefix: Path) -> None:
    need_window(prefix)
    need_program("appstreamcli")
    metainfo = find(prefix, "share/metainfo/*.xml")
    version = run(prefix / "bin/conifer-cli", "--version").split()[1]
    assert re.findall(r'<release version="([^"]+)"', metainfo.read_text(encoding="utf-8"))[0] == version
    checked = subprocess.run(["appstreamcli", "validate", "--no-net", metainfo], capture_output=True)
    faults = set(re.findall(rb"^[EW]: \S+ (\S+)", checked.stdout, re.MULTILINE))
    # AppStream 1.0 asks for a home page, and the project has none.
    assert checked.returncode == 0 or faults == {b"url-homepage-missing"}, checked


def main(build: str, configured_prefix: str) -> int:
    tests = [
        command_line_reconstructs,
        library_exports_its_header_only,
        c_example_builds_and_runs,
        numpy_example_runs,
        man_page_has_every_flag,
        man_pages_typeset,
        bash_completes,
        window_has_its_files,
        desktop_file_is_valid,
        metainfo_is_valid,
    ]
    print(f"1..{len(tests)}")
    status = 0
    with tempfile.TemporaryDirectory() as folder:
        run("meson", "install", "-C", build, "--no-rebuild", "--destdir", folder)
        for number, test in enumerate(tests, 1):
            name = f"{number} {test.__name__.replace('_', ' ')}"
            try:
                test(Path(folder + configured_prefix))
                print(f"ok {name}")
            except SkipTest as reason:
                print(f"ok {name} # SKIP {reason}")
            except Exception:
                traceback.print_exc()
                print(f"not ok {name}")
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
