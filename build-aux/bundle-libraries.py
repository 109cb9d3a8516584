"""Copies libconifer, its modules and the libraries that they need into a folder that runs anywhere.

Usage: bundle-libraries.py PATCHELF FOLDER LIBCONIFER [MODULE...]

auditwheel would leave out GLib, but not GIO, which must be of the same release. As it does, this renames each
library, so that no other package's copy in the same process is taken for it.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

SYSTEMS = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+))\.so")
NVIDIAS = re.compile(r"lib(cu(da|dart|fft)|nv\w+)\.so")
# Where pip puts NVIDIA's libraries, from the folder's place in site-packages.
# The braces keep meson-python from rewriting these.
FROM_PIP = [f"${{ORIGIN}}/../../nvidia/{name}/lib" for name in ("cu13", "cuda_runtime", "cufft")]


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def private_name(name: str) -> str:
    return name.replace(".so", "-conifer.so", 1)


def main(patchelf: Path, folder: Path, library: Path, *modules: Path) -> None:
    ours = {"libconifer.so.0": library} | {module.name: module for module in modules}
    needed = {
        name: Path(path)
        for name, path in re.findall(r"^\t(\S+) => (/.+) \(", run("ldd", *ours.values()), re.M)
    }
    bundled = {
        name: path for name, path in needed.items() if not SYSTEMS.match(name) and not NVIDIAS.match(name)
    }
    toolkit = sorted({str(path.parent) for name, path in needed.items() if NVIDIAS.match(name)})
    renaming = [word for name in bundled for word in ("--replace-needed", name, private_name(name))]

    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, source in (ours | {private_name(name): path for name, path in bundled.items()}).items():
        copy = shutil.copyfile(source, folder / name)
        search = ["${ORIGIN}", *(FROM_PIP + toolkit if "cuda" in name else [])]
        run(patchelf, "--set-soname", name, *renaming, copy)
        run(patchelf, "--set-rpath", ":".join(search), copy)
        # DCMTK reads its dictionary from a file.
        if name.startswith("libdcmdata") and (
            found := re.search(rb"/[\w/.-]+/dicom\.dic", copy.read_bytes())
        ):
            shutil.copyfile(found[0].decode(), folder / "dicom.dic")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
