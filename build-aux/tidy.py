"""Runs clang-tidy on C files, with the flags of a Meson build folder.

The system's headers take most of clang-tidy's time. With --quick, they are gone through once for many files:
the checks that match syntax read batches of files as one text, and the analyser reads precompiled headers.
A file that does not pass in that way is checked again alone, and only that verdict is reported.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
PRELUDE = ROOT / "build-aux/lint-prelude.h"
LARGE_HEADERS = ("gio/gio.h", "gtk/gtk.h", "adwaita.h", "math.h")
FEWEST_TO_PRECOMPILE = 4
MOST_IN_A_BATCH = 24

# The analyser spends its whole budget of steps on any function with many paths, which over the tree takes a
# quarter of an hour.
USUAL_STEPS, QUICK_STEPS = 225000, 25000

# The compiler has warned of the rest, but with precompiled headers it misses an absent include.
WARNINGS = ["-Wno-everything", "-Werror=implicit-function-declaration"]

INCLUDE = re.compile(r'^#include ([<"])([^>"]+)[>"]', re.MULTILINE)
MACRO = re.compile(r"^#define (\w+)", re.MULTILINE)


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple[str, ...]

    def generalised(self) -> "Source":
        """Without its target's own folders, which would keep it from sharing anything with other targets."""
        if any(name.endswith("-resources.h") for name in included_by(self.path)):  # generated there
            return self
        kept = [flag for flag in self.flags if not re.match(r"-I(?!/)", flag)]
        folders = [".", *(ROOT / name for name in ("src", "tests", "src/library"))]
        return Source(self.path, (*sorted(set(kept)), *(f"-I{folder}" for folder in folders)))


def read_sources(build: Path) -> dict[Path, Source]:
    sources = {}
    for entry in reversed(json.loads((build / "compile_commands.json").read_text())):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        flags = [word for word in words if re.match(r"-(D|I|isystem|O|std=|pthread)", word)]
        path = (build / entry["file"]).resolve()
        sources[path] = Source(path, tuple(flags))
    return sources


@cache
def included_by(path: Path) -> frozenset[str]:
    """The headers of the system that a file reaches through our own."""
    found: set[str] = set()
    for bracket, name in INCLUDE.findall(path.read_text(encoding="utf-8")):
        places = [folder / name for folder in (path.parent, ROOT / "src", ROOT / "tests") if bracket == '"']
        ours = next(filter(Path.is_file, places), None)
        found |= included_by(ours) if ours else {name}
    return frozenset(found)


@cache
def names_in(path: Path) -> frozenset[str]:
    """What it declares outside its functions. A name that is missed only costs time."""
    text = re.sub(r'/\*.*?\*/|"(?:\\.|[^"\\\n])*"', "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
    names = re.findall(r"^(?:[A-Za-z}][^\n(=;]*?|G_GNUC.*?static.*?)\b(\w+)(?: \(|\[| =|;|,| \{)", text, re.M)
    names += re.findall(r"^typedef .*?\(\*(\w+)\)", text, re.MULTILINE)
    for body in re.findall(r"^(?:typedef )?enum [^;]*;|^static [^(;]*(?:=[^;]*)?;", text, re.MULTILINE):
        names += re.findall(r"(?:[{,]\s*\**|\} )([A-Za-z_]\w*)(?=\s*[=,;}\[])", body)
    return frozenset(names + MACRO.findall(text)) - {"main", "struct", "enum", "NULL", "TRUE", "FALSE"}


def make_batches(sources: list[Source]) -> list[list[Source]]:
    batches: list[list[Source]] = []
    for source in sources:
        for batch in batches:
            if len(batch) < MOST_IN_A_BATCH and all(
                other.flags == source.flags and not names_in(other.path) & names_in(source.path)
                for other in batch
            ):
                batch.append(source)
                break
        else:
            batches.append([source])
    return batches


def as_part(path: Path, number: int) -> str:
    """Its text, fit to stand among others. A #define also restarts the search for repeated includes."""
    text = path.read_text(encoding="utf-8")
    text = INCLUDE.sub(
        lambda line: f'#include "{path.parent / line[2]}"' if (path.parent / line[2]).is_file() else line[0],
        text,
    )
    endings = "".join(f"#undef {name}\n" for name in ["main", *MACRO.findall(text)])
    return f"#define main main_{number}\n{text}{endings}"


class Tidy:
    def __init__(self, build: Path, scratch: Path, steps: int) -> None:
        self.build, self.scratch, self.steps = build, scratch, steps
        self.program = Path(shutil.which("clang-tidy") or sys.exit("clang-tidy is not installed")).resolve()
        listed = subprocess.check_output([self.program, "--list-checks"], cwd=ROOT, text=True).split()
        self.analyses = ",".join(name for name in listed if name.startswith("clang-analyzer-"))

    def run(self, source: Source, checks: str = "", header: Path | None = None) -> str:
        """Returns its complaints."""
        command = [str(self.program), "--quiet", f"--config-file={ROOT}/.clang-tidy", f"--checks={checks}"]
        command += [f"--header-filter=^(\\.\\./|{re.escape(str(ROOT))}/)+(src|cuda|tests|examples)/"]
        command += [str(source.path), "--", *source.flags, *WARNINGS]
        command += ["-Xclang", "-analyzer-config", "-Xclang", f"max-nodes={self.steps}"]
        command += ["-include-pch", str(header)] if header else ["-include", str(PRELUDE)]
        done = subprocess.run(
            command, cwd=self.build, capture_output=True, encoding="utf-8", errors="replace"
        )
        return f"{done.stdout}{done.stderr}{source.path} failed\n" if done.returncode != 0 else ""

    def match(self, batch: list[Source]) -> list[Source]:
        """Returns those that are in doubt."""
        joined = self.scratch / f"{hash(batch[0])}.c"
        joined.write_text("".join(as_part(s.path, i) for i, s in enumerate(batch)), encoding="utf-8")
        if not self.run(Source(joined, batch[0].flags), "-clang-analyzer-*"):
            return []
        half = len(batch) // 2
        return self.match(batch[:half]) + self.match(batch[half:]) if half > 1 else batch

    def analyse(self, group: list[Source]) -> list[Source]:
        """The same, for files that have the same flags and large headers."""
        text, header = self.scratch / f"{hash(group[0])}.h", None
        compiler = self.program.with_name("clang")
        if len(group) >= FEWEST_TO_PRECOMPILE and compiler.exists():
            text.write_text("".join(f"#include <{name}>\n" for name in (PRELUDE, *large_headers(group[0]))))
            header = text.with_suffix(".pch")
            subprocess.run([compiler, "-w", *group[0].flags, text, "-o", header], cwd=self.build, check=True)
        return [source for source in group if self.run(source, f"-*,{self.analyses}", header)]


def large_headers(source: Source) -> tuple[str, ...]:
    return tuple(name for name in LARGE_HEADERS if name in included_by(source.path))


def find_doubtful(tidy: Tidy, sources: list[Source], pool: ThreadPoolExecutor) -> list[Source]:
    general = [source.generalised() for source in sources]
    groups = defaultdict(list)
    for source in general:
        groups[source.flags, large_headers(source)].append(source)
    analysed = pool.map(tidy.analyse, sorted(groups.values(), key=len, reverse=True))
    matched = pool.map(tidy.match, make_batches(general))
    doubtful = {source.path for some in (*analysed, *matched) for source in some}
    print(f"  {len(doubtful)} are checked again alone")
    return [source for source in sources if source.path in doubtful]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="also cuts the analyser's steps to a ninth")
    parser.add_argument("build", type=Path)
    parser.add_argument("files", nargs="+", type=Path)
    arguments = parser.parse_args()
    known = read_sources(arguments.build)
    for file in arguments.files:
        if file.resolve() not in known:
            print(f"  not compiled in {arguments.build}, so not checked: {file}")
    sources = [known[path] for path in map(Path.resolve, arguments.files) if path in known]
    with TemporaryDirectory() as scratch, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        tidy = Tidy(arguments.build, Path(scratch), QUICK_STEPS if arguments.quick else USUAL_STEPS)
        if arguments.quick:
            sources = find_doubtful(tidy, sources, pool)
        complaints = "".join(pool.map(tidy.run, sources))
    print(complaints, end="")
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main())
