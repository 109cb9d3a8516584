import ctypes
import json
import logging
import math
import os
from collections.abc import Callable, Mapping
from contextlib import closing
from types import ModuleType
from typing import Any, TypeVar, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from . import _arrays
from ._errors import Error, InputError
from ._job import Job, is_path
from ._library import HOST, DenoiseFunc, IterationFunc
from ._projector import Projector
from ._settings import Settings
from ._volume import Volume
from ._waiting import Progress, Waiter

Array = TypeVar("Array")
Scan = str | os.PathLike[str] | Any
Denoiser = Callable[[Any, float], Any]

# What a projector made for a scan takes over from that scan's settings.
_COMPUTING = ("projector", "interpolation", "precision", "devices", "memory", "host_memory", "scratch")

_log = logging.getLogger("conifer")


class Iteration:
    """What the callback of `reconstruct` is told."""

    def __init__(self, job: Job, number: int, objective: float) -> None:
        self._job: Job | None = job
        self.number = number
        """Counted from 1."""
        self.objective = objective

    def volume(self) -> Volume:
        """A copy of the volume after this iteration. Ask for it before the callback returns."""
        if self._job is None:
            raise Error(f"the volume of iteration {self.number} went when its callback returned")
        return Volume(self._job, {})

    def __repr__(self) -> str:
        return f"<conifer.Iteration {self.number}, objective {self.objective:g}>"


def _wrap_denoiser(waiter: Waiter, denoiser: Denoiser, library: ModuleType) -> Any:
    def denoise(noisy: int, clean: int, shape: tuple[int, ...], card: int, noise: float) -> None:
        # A copy, as the function may keep what it is given.
        result = denoiser(_arrays.Loan(noisy, shape, card).copy(library), noise)
        if tuple(getattr(result, "shape", ())) != shape:
            found = getattr(result, "shape", result)
            raise InputError(f"the denoiser returned {found}, and must return an array of the shape {shape}")
        # The solver's clamp would turn NaN into an empty volume.
        values: Any = result.array if isinstance(result, Volume) else result
        if not math.isfinite(values.max().item() - values.min().item()):
            raise InputError("the denoiser returned values that are not finite")
        _arrays.Loan(clean, shape, card).fill(result, library)

    return DenoiseFunc(
        lambda noisy, clean, size, card, noise, _: waiter.ask(
            lambda: denoise(noisy, clean, (size[2], size[1], size[0]), card, noise)
        )
    )


def run(waiter: Waiter, callback: Callable[[Iteration], object] | None = None) -> dict[str, Any]:
    """Runs the waiter's job, and returns the report."""
    job, iterations = waiter.job, []

    def tell(number: int, objective: float) -> bool:
        waiter.detail = f", {number} done"
        iterations.append({"number": number, "objective": objective})
        iteration = Iteration(job, number, objective)
        try:
            answer = callback and callback(iteration)
            return isinstance(answer, bool | np.bool_) and bool(answer)
        finally:
            iteration._job = None

    told = IterationFunc(lambda _job, number, objective, _: waiter.ask(lambda: tell(number, objective)))
    waiter.wait(lambda: job.call("run", told, None))
    waiter.detail = ""
    report: dict[str, Any] = json.loads(job.fetch("get_report"))
    return report | {"iterations": iterations}


def tell_findings(report: Mapping[str, Any]) -> None:
    """Through logging: a finding is no fault, and `warnings` would hide the same one in a second scan."""
    for finding in report["findings"]:
        keyword = finding["setting"].replace("-", "_")
        _log.warning("%s Using %s=%s.", finding["message"], keyword, finding["value"])


def open_scan(job: Job, scan: Scan, settings: Mapping[str, Any], progress: Progress) -> Waiter:
    waiter = Waiter(job, progress)
    if scan is not None:
        # On this thread, where the array's library has its current stream.
        on_host = scan if is_path(scan) else _arrays.to_numpy(scan, "the scan")
        waiter.wait(lambda: job.open(on_host, settings))
    return waiter


def copy_volume(job: Job, out: Any) -> None:
    shape, card = job.shapes()[1], ctypes.c_int()
    target = _arrays.output_memory(out, shape)
    if target.card == HOST:
        job.call("read_volume", target.address, int(np.prod(shape)))
    else:
        _arrays.Loan(job.fetch("borrow_volume", card), shape, card.value).copy_to(out)


@overload
def reconstruct(
    scan: Scan = None,
    *,
    callback: Callable[[Iteration], object] | None = None,
    progress: Progress = None,
    denoiser: Denoiser | None = None,
    denoiser_arrays: ModuleType = np,
    out: None = None,
    **settings: Unpack[Settings],
) -> Volume: ...


@overload
def reconstruct(
    scan: Scan = None,
    *,
    callback: Callable[[Iteration], object] | None = None,
    progress: Progress = None,
    denoiser: Denoiser | None = None,
    denoiser_arrays: ModuleType = np,
    out: Array,
    **settings: Unpack[Settings],
) -> Array: ...


def reconstruct(
    scan: Scan = None,
    *,
    callback: Callable[[Iteration], object] | None = None,
    progress: Progress = None,
    denoiser: Denoiser | None = None,
    denoiser_arrays: ModuleType = np,
    out: Any = None,
    **settings: Unpack[Settings],
) -> Any:
    """Reconstructs a scan, as `conifer-cli reconstruct` does. `Settings` describes the other keywords.

    Unless `self_check` is False, it finds the axis and corrects the scan's faults, tells the logger "conifer"
    what it did, and raises `InputError` if nothing explains the scan.

    Args:
        scan: A path, or an array of any real type indexed [view, row, column]. Without one, `phantom` is
            simulated.
        callback: Is given each `Iteration`, on this thread. Returning True ends the run there.
        progress: Whether to draw a bar, as by default in a terminal or a notebook. Or a function that takes
            the stage and its fraction, which is None where that is unknown.
        denoiser: The prior of `mbir`, which is then the default method. It takes the volume and the noise in
            1/mm, and returns a cleaner volume.
        denoiser_arrays: The library of its arrays: `numpy`, or `torch` or `cupy` to stay on the GPU.
        out: An array of NumPy, PyTorch or CuPy to fill and return in place of a `Volume`. On the card that
            computed it, the volume never passes through the host.
    """
    if getattr(denoiser_arrays, "__name__", None) not in ("numpy", "torch", "cupy"):
        raise InputError(f"denoiser_arrays is {denoiser_arrays!r}, not the module numpy, torch or cupy")
    if is_path(out) or "output" in settings:
        raise TypeError("reconstruct writes no file: call save on the Volume that it returns")
    if denoiser is not None:
        settings.setdefault("method", "mbir")
    if out is not None:
        _arrays.output_memory(out, tuple(getattr(out, "shape", ())))
    with closing(Job(settings)) as job:
        waiter = open_scan(job, scan, settings, progress)
        if denoiser is not None:
            wrapped = _wrap_denoiser(waiter, denoiser, denoiser_arrays)
            job.call("set_denoiser", wrapped, None, denoiser_arrays is np)
        else:
            job.call("check_settings")
        if out is not None:
            _arrays.output_memory(out, waiter.wait(job.measure)[1])
        report = run(waiter, callback)
        if denoiser is not None:
            report["settings"]["prior"] = "denoiser"
        tell_findings(report)
        job.warn()
        if out is None:
            return Volume(job, report)
        copy_volume(job, out)
        return out


def read_scan(waiter: Waiter, settings: Mapping[str, Any]) -> tuple[NDArray[np.float32], dict[str, Any]]:
    """The line integrals, and the settings of the projector that matches them."""
    job = waiter.job
    projections = np.empty(waiter.wait(job.measure)[0], np.float32)
    waiter.wait(lambda: job.call("read_projections", projections.ctypes.data, projections.size))
    return projections, {**waiter.wait(job.geometry), **{name: settings.get(name) for name in _COMPUTING}}


def load(
    scan: Scan = None, *, progress: Progress = None, **settings: Unpack[Settings]
) -> tuple[NDArray[np.float32], Projector]:
    """A scan's line integrals, with every correction that `reconstruct` would make, and its projector."""
    settings.setdefault("method", "sirt")  # none is run, but FDK would refuse some geometries
    with closing(Job(settings)) as job:
        waiter = open_scan(job, scan, settings, progress)
        tell_findings(json.loads(waiter.wait(lambda: job.fetch("get_report"))))
        projections, geometry = read_scan(waiter, settings)
        job.warn()
    return projections, Projector(**geometry)
