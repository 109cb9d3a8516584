"""A ConiferJob, with Python's values going in and exceptions coming out."""

import ctypes
import difflib
import errno
import os
import shutil
import sys
import tempfile
import warnings
import weakref
from collections.abc import Mapping
from functools import cached_property
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arrays
from ._errors import DeviceError, Error, InputError, OutOfMemoryError, OutputError, ScanWarning
from ._library import library
from ._settings import Settings

Shape = tuple[int, int, int]

_ERRORS = {"input": InputError, "output": OutputError, "memory": OutOfMemoryError, "device": DeviceError}
# The settings that name a file, for which an array may stand, and the numbers that it has for each view.
_TABLES = {"angles": 1, "shifts": 2, "vectors": 12}
_IMAGES = ("flat", "dark")


def is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def _names_files(value: Any) -> bool:
    return is_path(value) or (isinstance(value, list | tuple) and all(map(is_path, value)))


def encode(value: Any) -> bytes:
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise InputError(f"{value!r} has a null character")
    return encoded


def _spell(name: str, value: Any) -> bytes:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if is_path(value):
        return encode(value)
    if isinstance(value, bool):
        return b"on" if value else b"off"
    # Two whole numbers for a pixel could be one with a decimal comma.
    if isinstance(value, Integral) and name != "pixel":
        return b"%d" % int(value)
    if isinstance(value, Real):
        return repr(float(value)).encode()
    if isinstance(value, list | tuple | range):
        return b",".join(_spell(name, item) for item in value)
    if type(value).__name__ == "device":  # PyTorch's, whose "cuda" is the first card
        return b"cuda:0" if str(value) == "cuda" else str(value).encode()
    advice = "; give a function as denoiser=" if callable(value) else ""
    raise TypeError(f"{name} cannot be a {type(value).__name__}{advice}")


def _check_detector(detector: Any, shape: tuple[int, ...], is_sinograms: bool) -> None:
    """The library reads `detector` only to simulate, and would take a geometry for other images."""
    if detector is None or isinstance(detector, str):
        return
    columns, rows = detector
    if (shape[2], shape[0 if is_sinograms else 1]) != (columns, rows):
        wanted = f"({rows}, views, {columns})" if is_sinograms else f"(views, {rows}, {columns})"
        raise InputError(f"the scan has the shape {shape}, and for this detector must have {wanted}")


def _caller_level() -> int:
    """The stacklevel of the first frame outside this package, for the caller of this function."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").split(".")[0] == __package__:
        frame, level = frame.f_back, level + 1
    return level


class Job:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.handle = library.conifer_job_new()
        self.close = weakref.finalize(self, library.conifer_job_free, self.handle)
        self.close.atexit = False  # by then CUDA may be gone
        self.reads_arrays = False
        self._stand_ins: list[Path] = []
        self.update(settings)

    def error(self) -> Error:
        kind = library.conifer_job_error_kind(self.handle).decode()
        return _ERRORS.get(kind, Error)(self._reword(library.conifer_job_error(self.handle)))

    def _reword(self, message: bytes) -> str:
        """The caller gave an array, and knows nothing of the file that stands for it."""
        for path in self._stand_ins:
            message = message.replace(os.fsencode(path), b"the array")
        return message.decode(errors="replace")

    def call(self, name: str, *arguments: object) -> None:
        if getattr(library, f"conifer_job_{name}")(self.handle, *arguments) != 0:
            raise self.error()

    def fetch(self, name: str, *arguments: object) -> Any:
        """For the functions that return NULL on failure."""
        result = getattr(library, f"conifer_job_{name}")(self.handle, *arguments)
        if result is None:
            raise self.error()
        return result

    @cached_property
    def _folder(self) -> Path:
        """For the arrays that stand for files. It goes when the job does."""
        folder = tempfile.mkdtemp(prefix="conifer-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.reads_arrays = True
        return Path(folder)

    def _file_for(self, name: str, value: Any) -> Path:
        array = _arrays.to_numpy(value, name)
        if name in _IMAGES:
            if array.ndim not in (2, 3):
                raise InputError(f"{name} has the shape {array.shape}, and must be an image or a stack")
            np.save(self._folder / f"{name}.npy", array.astype(np.float32))
            return self._folder / f"{name}.npy"
        width = _TABLES[name]
        if array.ndim == 0 or array.size == 0 or array.size != len(array) * width:
            raise InputError(f"{name} has the shape {array.shape}, and needs {width} for each view")
        np.savetxt(self._folder / f"{name}.txt", array.reshape(-1, width), fmt="%.17g")
        return self._folder / f"{name}.txt"

    def update(self, settings: Mapping[str, Any]) -> None:
        for name, value in settings.items():
            key = name.rstrip("_").replace("_", "-").encode()
            if library.conifer_job_set(self.handle, key, None) != 0:
                near = difflib.get_close_matches(name, Settings.__annotations__, 1)
                raise TypeError(
                    f"there is no setting {name!r}" + "".join(f"; did you mean {n!r}?" for n in near)
                )
            if value is None:
                continue
            if (name in _TABLES or name in _IMAGES) and not _names_files(value):
                value = self._file_for(name, value)
                self._stand_ins.append(value)
            self.call("set", key, _spell(name, value))

    def open(self, scan: Any, settings: Mapping[str, Any]) -> None:
        if not is_path(scan):
            projections = _arrays.to_numpy(scan, "the scan")
            if projections.ndim != 3:
                raise InputError(
                    f"the scan has the shape {projections.shape}, and must be [view, row, column]"
                )
            is_sinograms = settings.get("layout") == "sinograms"
            _check_detector(settings.get("detector"), projections.shape, is_sinograms)
            if not is_sinograms and all(settings.get(name) is None for name in _IMAGES):
                dense = np.require(projections, np.float32, ["C", "A"])
                self.call("set_projections", dense.ctypes.data, *dense.shape[::-1])
                self.reads_arrays = True
                return
            # The library takes flats, darks and a layout only with a scan in files.
            scan = self._folder / "scan" / "projections.npy"
            scan.parent.mkdir()
            self._stand_ins.append(scan)
            np.save(scan, projections.astype(np.float32, copy=False))
        try:
            self.call("open", encode(scan))
        except InputError as refusal:
            path = os.fsdecode(scan)
            if not Path(path).exists() and not any(sign in path for sign in "*?#%"):
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path) from refusal
            raise

    def get(self, key: str) -> str:
        return os.fsdecode(self.fetch("get", key.encode()))

    def shapes(self) -> tuple[Shape, Shape]:
        """Of the projections and of the volume."""
        scan, volume = (ctypes.c_int * 3)(), (ctypes.c_int * 3)()
        self.call("get_sizes", scan, volume)
        return (scan[2], scan[1], scan[0]), (volume[2], volume[1], volume[0])

    def measure(self) -> tuple[Shape, Shape]:
        """The shapes that a run would have, once it had measured the scan."""
        self.get("size")
        return self.shapes()

    def vectors(self) -> NDArray[np.float64]:
        vectors = np.empty((self.shapes()[0][0], 12))
        self.call("read_vectors", vectors.ctypes.data, vectors.size)
        return vectors

    def geometry(self) -> Settings:
        """The scan and the grid as they are used, in settings that need no file."""
        (_, rows, columns), shape = self.shapes()
        x, y, z = map(float, self.get("volume-centre").split(","))
        return Settings(
            beam="cone" if self.get("beam") == "cone" else "parallel",
            detector=(columns, rows),
            vectors=self.vectors(),
            size=shape[::-1],
            voxel=float(self.get("voxel")),
            volume_centre=(x, y, z),
        )

    def warn(self) -> None:
        index = 0
        while message := library.conifer_job_get_warning(self.handle, index):
            warnings.warn(self._reword(message), ScanWarning, stacklevel=_caller_level())
            index += 1
