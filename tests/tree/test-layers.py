"""Holds every #include to the layers of docs/architecture.md."""

import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# A layer may include these, and whatever they may.
BELOW = {
    "base": [],
    "geometry": ["base"],
    "phantom": ["geometry"],
    "io": ["geometry"],
    "device": ["geometry"],
    "cpu": ["device"],
    "cuda": ["device"],
    "opencl": ["device"],
    "engine": ["device", "cpu"],
    "solvers": ["engine"],
    "prepare": ["engine"],
    "settings": ["solvers", "prepare", "io"],
    "scan": ["settings", "phantom"],
    "volume": ["scan"],
    "analysis": ["volume"],
    "setup": ["volume"],
    "preview": ["setup"],
    "run": ["setup"],
    "cli": ["run", "preview", "analysis"],
    "library": ["run"],
    "view": ["analysis"],
    "app": ["view", "run", "preview"],
}

# Libraries that only some layers may see.
CONFINED = {
    r"(cuda|cufft|nvml)[^/]*": {"cuda"},
    r"CL/.*|vkFFT\.h": {"opencl"},
    r"(gtk|gdk|gsk)/.*|adwaita\.h": {"app"},
    r"cairo.*|pango/.*": {"analysis", "app"},
    r"epoxy/.*": {"view", "app", "cuda"},
    r"tiff(io)?\.h|(hdf5|png|jpeglib|jerror|zlib)\.h|gsf/.*|dcmtk/.*|charls/.*": {"io"},
}

MOST_SOURCES_IN_A_FOLDER = 25

TYPE_NAME = re.compile(r"^(?:typedef (?:enum|struct) {.*)?} (Conifer\w+);", re.MULTILINE)
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)', re.MULTILINE)


def layer_of(file: Path) -> str:
    parts = file.relative_to(ROOT).parts
    return parts[1] if parts[0] == "src" else parts[0]


def reach(layer: str) -> set[str]:
    return {layer}.union(*map(reach, BELOW[layer]))


def includes(file: Path) -> tuple[list[Path], list[str]]:
    """The project's headers that a file names, and the others."""
    ours, others = [], []
    for bracket, name in INCLUDE.findall(file.read_text(encoding="utf-8")):
        folders = [file.parent, ROOT / "src", ROOT] if bracket == '"' else []
        found = [(folder / name).resolve() for folder in folders if (folder / name).is_file()]
        if found:
            ours.append(found[0])
        else:
            others.append(name)
    return ours, others


def upward_includes(file: Path) -> Iterator[str]:
    for header in includes(file)[0]:
        if layer_of(header) not in reach(layer_of(file)):
            yield str(header.relative_to(ROOT))


def escaped_libraries(file: Path) -> Iterator[str]:
    for name in includes(file)[1]:
        for pattern, layers in CONFINED.items():
            if re.fullmatch(pattern, name) and layer_of(file) not in layers:
                yield name


def crowded_folders(file):
    if file.suffix == ".c" and len(list(file.parent.glob("*.c"))) > MOST_SOURCES_IN_A_FOLDER:
        yield f"more than {MOST_SOURCES_IN_A_FOLDER} sources in its folder"


@cache
def types_of(file):
    return set(TYPE_NAME.findall(file.read_text(encoding="utf-8")))


@cache
def headers():
    return [file for folder in ("src", "cuda") for file in (ROOT / folder).rglob("*.h")]


def types_of_two_meanings(file):
    for other in headers() if file.suffix == ".h" else []:
        for name in types_of(file) & types_of(other) if other != file else []:
            yield f"{name}, which {other.relative_to(ROOT)} defines too"


def main() -> int:
    files = sorted(
        file
        for folder in ("src", "cuda")
        for file in (ROOT / folder).rglob("*")
        if file.suffix in (".c", ".cc", ".h", ".cu", ".cuh", ".cl")
    )
    assert files, f"no sources under {ROOT}"
    rules = [upward_includes, escaped_libraries, crowded_folders, types_of_two_meanings]
    print(f"1..{len(rules)}")
    failed = False
    for number, rule in enumerate(rules, 1):
        faults = [f"# {file.relative_to(ROOT)} includes {name}" for file in files for name in rule(file)]
        verdict = "not ok" if faults else "ok"
        print(*faults, f"{verdict} {number} no {rule.__name__.replace('_', ' ')}", sep="\n")
        failed |= bool(faults)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
