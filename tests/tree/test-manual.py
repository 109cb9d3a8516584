"""Runs the examples of the manual as they are written, and follows its links.

Usage: test-manual.py CONIFER-CLI LIBCONIFER [PAGE...]

The blocks of a page run in order, in a folder that holds only examples/. A block that cannot run here has
`<!-- not run: REASON -->` above it.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from tap_runner import run_tests

ROOT = Path(__file__).resolve().parents[2]

# The file that a block of each language is saved as, and the command that then runs it.
RUNNERS = {
    "sh": ("example.sh", ". ./example.sh"),
    "c": ("example.c", "cc -Wall -Werror example.c $(pkg-config --cflags --libs conifer) && ./a.out"),
    "python": ("example.py", "python3 example.py"),
    "ini": ("example.conifer", "conifer-cli reconstruct example.conifer -o example.tif"),
}
# A block of C that includes a header of the sources is a part of Conifer, and is only compiled.
COMPILE_PART = "cc -c -Wall -Werror -I{root}/src -I{build} example.c $(pkg-config --cflags gio-2.0)"
NOT_RUN = re.compile(r"<!-- not run: \S.* -->")
CALL = re.compile(r"(?:^|[\s/])conifer-cli +([a-z]+)([^\n|;&#]*)")


def parse(page: Path) -> list[Token]:
    """The blocks of a page, each followed by the spans within it."""
    blocks = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or []))]


@cache
def anchors(page: Path) -> set[str]:
    tokens = parse(page)
    titles = [tokens[i + 1].content for i, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(page: Path) -> Iterator[str]:
    for token in parse(page):
        link = urlsplit(str(token.attrGet("href") or token.attrGet("src") or ""))
        target = page.parent / link.path if link.path else page
        if not link.scheme and (
            not target.exists() or (link.fragment and link.fragment not in anchors(target))
        ):
            yield f"the link to {link.geturl()} leads nowhere"


@cache
def help_text(command: str) -> str:
    return subprocess.run(["conifer-cli", command, "--help"], capture_output=True, encoding="utf-8").stdout


def flags(text: str) -> set[str]:
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text)) - {"--help"}


def unknown_flags(page: Path) -> Iterator[str]:
    for token in parse(page):
        if token.type in ("fence", "code_inline"):
            for command, arguments in CALL.findall(token.content.replace("\\\n", " ")):
                if not help_text(command):
                    yield f"conifer-cli has no command {command}"
                for flag in flags(arguments) - flags(help_text(command)):
                    yield f"conifer-cli {command} has no {flag}"


def failing_examples(page: Path) -> Iterator[str]:
    shutil.copytree(ROOT / "examples", "examples", dirs_exist_ok=True)
    tokens = parse(page)
    for above, block in pairwise(tokens):
        if block.type != "fence" or block.info == "text" or NOT_RUN.match(above.content):
            continue
        if block.info not in RUNNERS:
            yield f"line {block.map[0] + 1}: a block must be text or one of {', '.join(RUNNERS)}"
            continue
        name, command = RUNNERS[block.info]
        if block.content.startswith('#include "'):
            command = COMPILE_PART.format(
                root=ROOT, build=Path(str(shutil.which("conifer-cli"))).resolve().parents[2]
            )
        Path(name).write_text(block.content, encoding="utf-8")
        result = subprocess.run(["bash", "-euxo", "pipefail", "-c", command], capture_output=True, input=b"")
        if result.returncode != 0:
            yield f"line {block.map[0] + 1}: exit {result.returncode}\n{result.stderr.decode()}"


def faults(page: Path) -> list[str]:
    return [*broken_links(page), *unknown_flags(page), *failing_examples(page)]


def provide_programs(folder: Path, cli: Path, library: Path) -> None:
    """Makes the build look installed."""
    (folder / "conifer-cli").symlink_to(cli)
    (folder / "python3").symlink_to(sys.executable)
    (folder / "conifer.pc").write_text(
        "Name: conifer\nDescription: The build\nVersion: 0\n"
        f"Cflags: -I{ROOT}/src/library\nLibs: -L{library.parent} -lconifer\n"
    )
    os.environ["PKG_CONFIG_PATH"] = os.environ["HOME"] = os.environ["XDG_CACHE_HOME"] = str(folder)
    places = {"PATH": folder, "LD_LIBRARY_PATH": library.parent, "PYTHONPATH": ROOT / "src/python"}
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    for name, first in places.items():
        os.environ[name] = os.pathsep.join(filter(None, (str(first), os.environ.get(name))))


def test_each_kind_of_fault_is_found() -> None:
    page = Path("page.md")
    for text, fault in {
        "| A |\n| - |\n| [a](absent.md) |": "absent.md leads nowhere",
        "[a](#title) [b](page.md#absent)": "#absent leads nowhere",
        "<!-- not run: a reason -->\n```sh\nmpirun conifer-cli info \\\n  --absent\n```": "has no --absent",
        "`conifer-cli absent`": "no command absent",
        "```sh\nfalse\ntrue\n```": "exit 1",
        "```c\nint main (void) { return 3; }\n```": "exit 3",
        '```c\n#include "solvers/prior.h"\nConiferPriorClass a = { .absent = 0 };\n```': "absent",
        "```python\nraise SystemExit(4)\n```": "exit 4",
        "```ini\n[Conifer]\n```": "exit 2",
        "```bash\ntrue\n```": "a block must be",
    }.items():
        page.write_text(f"# Title\n\n{text}\n")
        found = faults(page)
        assert len(found) == 1 and fault in found[0], (text, found)


def page_test(page: Path) -> Callable[[], None]:
    def test() -> None:
        found = faults(page)
        assert not found, "\n".join([str(page), *found])

    test.__name__ = f"test_{page.name}"
    return test


def main(cli: Path, library: Path, *pages: Path) -> None:
    pages = pages or (*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")))
    with TemporaryDirectory() as folder:
        provide_programs(Path(folder), cli, library)
        run_tests(
            {test.__name__: test for test in (test_each_kind_of_fault_is_found, *map(page_test, pages))}
        )


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
