"""An installed wheel reconstructs and saves, with no library of the system's but the C and C++ ones."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from balls import GRID, ORBIT, error, line_integrals, voxels


def mapped_libraries():
    return {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines() if ".so" in line}


before = mapped_libraries()
import conifer  # noqa: E402

with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    volume = conifer.reconstruct(line_integrals(), **GRID, **ORBIT, values="attenuation", devices="cpu")
    assert error(volume, voxels()) < 0.12
    volume.save("volume.h5")
    volume.save("volume.nrrd")
    assert Path("volume.nrrd").read_bytes().endswith(np.asarray(volume).tobytes())

assert Path(conifer.__file__).is_relative_to(sys.prefix), conifer.__file__
systems = ("libstdc++", "libgcc_s", "libresolv", "libm.", "libdl.", "librt.", "libpthread")
foreign = [
    path
    for path in mapped_libraries() - before
    if not path.startswith(sys.prefix) and "python" not in path and not Path(path).name.startswith(systems)
]
assert not foreign, foreign
print(f"The wheel of Conifer {conifer.__version__} works on its own.")
