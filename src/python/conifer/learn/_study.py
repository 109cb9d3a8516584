"""One scan's views, shared out between training and judging, and the images that are made from them."""

import warnings
from collections.abc import Mapping
from contextlib import closing
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .._errors import ScanWarning
from .._job import Job
from .._reconstruct import copy_volume, open_scan, run
from .._volume import Volume
from .._waiting import Reporter
from ._training import Fold
from ._views import Views, remove_unmodelled

# Of every nine views the middle one judges. The others take turns, in pairs, to be the target.
PERIOD, FOLDS = 9, 4

# The network starts from a quick image under a weaker prior than mbir's, which keeps more of the detail.
_FIRST_ITERATIONS, _FIRST_STRENGTH_SHARE = 4, 0.7
# The scan has been checked and corrected already.
_AS_GIVEN = {"values": "attenuation", "method": "mbir", "shifts": "none", "self_check": "off"}
# By then mbir is within a percent of its limit.
_MOST_RIVALS_ITERATIONS = 8
_SHARED = ("outside", "non_negative", "scanner_model")
_MBIRS_OWN = ("prior", "strength", "huber_threshold")


def _first_settings(used: Mapping[str, Any]) -> dict[str, Any]:
    keeps_edges = used["prior"] not in ("none", "quadratic") and used["strength"] not in (0, "auto")
    prior, strength = (used["prior"], used["strength"]) if keeps_edges else ("directional", 1)
    return {"prior": prior, "strength": _FIRST_STRENGTH_SHARE * strength, "iterations": _FIRST_ITERATIONS}


class Study:
    """Values are in units of the volume's root mean square, which keeps them within a half float's range."""

    def __init__(
        self,
        volume: Volume,
        projections: NDArray[np.float32],
        geometry: Mapping[str, Any],
        settings: Mapping[str, Any],
        device: torch.device,
        report: Reporter,
    ) -> None:
        used = {name: volume.report["settings"][name.replace("_", "-")] for name in _SHARED + _MBIRS_OWN}
        image = torch.from_numpy(volume.array).to(device)
        self.unit = float(image.square().mean().sqrt()) or 1.0
        self.floor = 0.0 if used["non_negative"] == "on" else -np.inf
        self._geometry, self._device, self._report = geometry, device, report

        every = np.arange(len(projections))
        judging, seen = every[every % PERIOD == PERIOD // 2], every[every % PERIOD != PERIOD // 2]
        targets = [seen[fold::FOLDS] for fold in range(FOLDS)]
        sources = [np.setdiff1d(seen, target) for target in targets]

        shared = {**geometry, **_AS_GIVEN, **{name: used[name] for name in _SHARED}}
        rival = {name: settings.get(name) for name in ("subsets", "start")}
        rival["iterations"] = min(volume.report["settings"]["iterations"], _MOST_RIVALS_ITERATIONS)
        with closing(Job(shared)) as job, warnings.catch_warnings():
            warnings.simplefilter("ignore", ScanWarning)  # they have been given for the whole scan
            self._waiter = open_scan(job, projections, {}, False)
            self._steps = 0
            self.rival = self._reconstruct(judging, rival | {name: used[name] for name in _MBIRS_OWN})
            job.update(dict.fromkeys(rival))
            firsts = [
                self._reconstruct(np.setdiff1d(every, source), _first_settings(used)).half()
                for source in (*sources, every)
            ]

            self._measured = torch.from_numpy(projections).to(device) / self.unit
            remove_unmodelled(self._measured, self._views(every).residual(image / self.unit))
            self._detail_unit = 0.0
            self.folds = [
                Fold(self._inputs(firsts.pop(0), source, 3), self._views(target))
                for source, target in zip(sources, targets, strict=True)
            ]
            self.whole = self._inputs(firsts.pop(0), every, 2)
            self.judges, self.seen, self.every = map(self._views, (judging, seen, every))

    def _views(self, chosen: NDArray[np.intp]) -> Views:
        return Views(self._geometry, self._measured, chosen)

    def _reconstruct(self, without: NDArray[np.intp], settings: Mapping[str, Any]) -> Tensor:
        job, done = self._waiter.job, self._steps / (FOLDS + 2)
        self._steps += 1
        self._waiter.progress = lambda *_: self._report("Reconstructing from parts of the scan", done)
        job.update({**settings, "skip_views": without})
        run(self._waiter)
        image = torch.empty(job.shapes()[1], dtype=torch.float32, device=self._device)
        copy_volume(job, image)
        return image.div_(self.unit)

    def _inputs(self, first: Tensor, views: NDArray[np.intp], channels: int) -> Tensor:
        """The first image, and what its own views say that it lacks: the noise, and what the prior erased."""
        arrays = first.new_empty((channels, *first.shape))
        detail = self._views(views).correction(first.float())
        self._detail_unit = self._detail_unit or 2 * float(detail.std()) or 1.0
        arrays[0], arrays[1] = first, detail / self._detail_unit
        return arrays
