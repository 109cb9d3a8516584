"""Cone-beam CT reconstruction, and a matched projector for NumPy, PyTorch, CuPy and JAX.

Projections are indexed [view, row, column], and volumes [page, row, column], in 1/mm. Settings are keyword
arguments: see `Settings`. `conifer.torch` and `conifer.learn` need PyTorch, and are imported by name.
"""

from ._astra import from_astra, to_astra
from ._errors import DeviceError, Error, InputError, OutOfMemoryError, OutputError, ScanWarning
from ._library import version as _version
from ._projector import Projector
from ._reconstruct import Iteration, load, reconstruct
from ._settings import Settings
from ._volume import Volume

__version__ = _version()

__all__ = [
    "DeviceError",
    "Error",
    "InputError",
    "Iteration",
    "OutOfMemoryError",
    "OutputError",
    "Projector",
    "ScanWarning",
    "Settings",
    "Volume",
    "from_astra",
    "load",
    "reconstruct",
    "to_astra",
]
