"""A denoiser that trains on the scan itself, with PyTorch. It needs no other data, and downloads nothing."""

from contextlib import closing
from typing import Literal, Unpack

import numpy as np
from numpy.typing import NDArray

try:
    import torch
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError("conifer.learn needs PyTorch: pip install torch", name="torch") from missing

from .._errors import InputError, OutOfMemoryError
from .._job import Job
from .._reconstruct import Scan, open_scan, read_scan, run, tell_findings
from .._settings import Settings
from .._volume import Volume
from .._waiting import Progress, Reporter
from ._study import FOLDS, PERIOD, Study
from ._training import choose_recipe, train

__all__ = ["JudgedVolume", "reconstruct"]

_FEWEST_VIEWS = 3 * PERIOD
# The denoiser must win by this many standard errors.
_SURE = 2


class JudgedVolume(Volume):
    """The denoiser's volume or mbir's. `report["learn"]` has the same as these attributes."""

    chosen: Literal["denoiser", "mbir"]
    held_back_errors: dict[str, float]
    """For "denoiser" and "mbir": the RMS misfit of views that neither saw, most of which is their noise."""

    @property
    def verdict(self) -> str:
        """Which it is and why, in a sentence."""
        change = self.held_back_errors["denoiser"] / (self.held_back_errors["mbir"] or 1) - 1
        if self.chosen == "denoiser":
            return f"This is the denoiser's volume: it misses the held-back views by {-change:.2%} less."
        return f"This is mbir's volume: the denoiser's was not clearly better ({change:+.2%} in misfit)."


def _is_better(errors: NDArray[np.float64], rivals: NDArray[np.float64]) -> bool:
    gains = rivals - errors
    return bool(gains.mean() > _SURE * gains.std(ddof=1) / np.sqrt(len(gains)))


def _choose_device(volume: Volume) -> torch.device:
    name = volume.report["plan"]["devices"][0]["name"]
    return torch.device(name if name.startswith("cuda") and torch.cuda.is_available() else "cpu")


def _improve(volume: JudgedVolume, study: Study, steps: int | None, seed: int, report: Reporter) -> None:
    recipe = choose_recipe(volume.shape, study.whole.device, steps)
    network = train(study.folds, recipe, seed, lambda done: report("Training the denoiser", done))
    report("Judging it on the held-back views", None)
    image = network.denoise(study.folds[0].arrays[:2])
    for way, fold in enumerate(study.folds[1:], 1):
        image.lerp_(network.denoise(fold.arrays[:2], way), 1 / (way + 1))
    study.folds.clear()
    errors = {
        "denoiser": study.judges.errors(study.seen.restore(image).clamp_(min=study.floor)),
        "mbir": study.judges.errors(study.rival),
    }
    volume.held_back_errors = {
        name: study.unit * float(np.sqrt(each.mean())) for name, each in errors.items()
    }
    volume.chosen = "denoiser" if _is_better(errors["denoiser"], errors["mbir"]) else "mbir"
    volume.report["learn"] = {
        "chosen": volume.chosen,
        "held-back-errors": volume.held_back_errors,
        "steps": recipe.steps,
    }
    if volume.chosen == "denoiser":
        # The judges' share of the dose comes in through the image of the whole scan.
        for way in range(FOLDS, 2 * FOLDS):
            image.lerp_(network.denoise(study.whole, way), 1 / (way + 1))
        torch.from_numpy(volume.array).copy_(
            study.every.restore(image).clamp_(min=study.floor).mul_(study.unit)
        )


def reconstruct(
    scan: Scan = None,
    *,
    steps: int | None = None,
    training_seed: int = 0,
    progress: Progress = None,
    **settings: Unpack[Settings],
) -> JudgedVolume:
    """Runs `mbir`, trains a denoiser on the scan, and returns whichever better predicts held-back views.

    The scan, the settings and `progress` are as for `conifer.reconstruct`. `steps` is the length of the
    training, which by default follows the volume's size and the device.
    """
    if settings.get("method") not in (None, "mbir"):
        raise InputError(f"method: the denoiser follows mbir, not {settings['method']}")
    if steps is not None and steps < 0:
        raise InputError(f"steps: must be 0 or more, not {steps}")
    settings["method"] = "mbir"
    with Reporter(progress) as report:
        with closing(Job(settings)) as job:
            waiter = open_scan(job, scan, settings, report)
            job.call("check_settings")

            def refuse_too_few(_: object = None) -> None:
                if (views := job.shapes()[0][0]) < _FEWEST_VIEWS:
                    raise InputError(f"the denoiser holds views back and needs {_FEWEST_VIEWS}, not {views}")

            volume = JudgedVolume(job, run(waiter, refuse_too_few))
            refuse_too_few()
            tell_findings(volume.report)
            job.warn()
            projections, geometry = read_scan(waiter, settings)
        device = _choose_device(volume)
        try:
            with torch.inference_mode(False), torch.enable_grad():
                study = Study(volume, projections, geometry, settings, device, report)
                _improve(volume, study, steps, training_seed, report)
        except torch.cuda.OutOfMemoryError as cause:
            advice = "give a smaller size, or bin the scan"
            raise OutOfMemoryError(f"training needs more memory than {device} has free: {advice}") from cause
    return volume
