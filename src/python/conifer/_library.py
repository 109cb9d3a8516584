"""libconifer's functions, as conifer.h declares them. ctypes releases the GIL for each call."""

import ctypes
import os
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any

HOST = -1
SAVE_OVERWRITE, SAVE_ALONE = 1, 2

IterationFunc = CFUNCTYPE(c_int, c_void_p, c_int, c_double, c_void_p)
DenoiseFunc = CFUNCTYPE(c_int, c_void_p, c_void_p, POINTER(c_int), c_int, c_double, c_void_p)

_ARRAY = (c_void_p, c_size_t)
# The result, then the arguments after the job.
_JOB_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "free": (None,),
    "error": (c_char_p,),
    "error_kind": (c_char_p,),
    "set_cancelled": (None, c_int),
    "get_progress": (c_char_p, POINTER(c_double)),
    "open": (c_int, c_char_p),
    "set_projections": (c_int, c_void_p, c_int, c_int, c_int),
    "set": (c_int, c_char_p, c_char_p),
    "get": (c_char_p, c_char_p),
    "check_settings": (c_int,),
    "get_sizes": (c_int, POINTER(c_int), POINTER(c_int)),
    "read_vectors": (c_int, *_ARRAY),
    "read_projections": (c_int, *_ARRAY),
    "get_warning": (c_char_p, c_int),
    "set_denoiser": (c_int, DenoiseFunc, c_void_p, c_int),
    "read_volume": (c_int, *_ARRAY),
    "run": (c_int, IterationFunc, c_void_p),
    "borrow_volume": (c_void_p, POINTER(c_int)),
    "get_report": (c_char_p,),
    "keep_volume": (c_void_p,),
    "save_volume": (c_int, c_void_p, c_char_p, c_int),
    "check_output": (c_int, c_char_p, c_int),
    "project_on": (c_int, c_int, c_void_p, *_ARRAY, *_ARRAY),
    "backproject_on": (c_int, c_int, c_void_p, *_ARRAY, *_ARRAY),
    "finish": (c_int,),
}
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "job_new": (c_void_p,),
    "volume_get_values": (c_void_p, c_void_p),
    "volume_free": (None, c_void_p),
    **{f"job_{name}": (types[0], c_void_p, *types[1:]) for name, types in _JOB_FUNCTIONS.items()},
}


def _load() -> ctypes.CDLL:
    """The wheel's own copy, else the one that the loader finds."""
    bundle = Path(__file__).parents[1] / ".conifer_ct.mesonpy.libs" / "bundle"
    if (bundle / "dicom.dic").exists():
        os.environ.setdefault("DCMDICTPATH", str(bundle / "dicom.dic"))
    try:
        loaded = ctypes.CDLL(str(bundle / "libconifer.so.0") if bundle.exists() else "libconifer.so.0")
        for name, (result, *arguments) in _FUNCTIONS.items():
            function = getattr(loaded, f"conifer_{name}")
            function.restype, function.argtypes = result, arguments
    except (OSError, AttributeError) as cause:
        raise ImportError(f"libconifer is missing, or older than this package: {cause}") from cause
    return loaded


library = _load()


def version() -> str:
    return str(library.conifer_version().decode())
