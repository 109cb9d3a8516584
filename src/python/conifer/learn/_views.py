"""How well an image predicts some of a scan's views."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .._projector import Projector

# The projector blurs voxels that are means already. This is the gain at the finest detail along an axis that
# best makes up for it, fitted to the exact projections of balls.
SHARPENING = 0.42
# What an image misses more smoothly than this many pixels is put down to the scanner, or to the outside.
_SMOOTH_PIXELS = 17
# Noise passes this in one place of two million.
_SURE_DEVIATIONS, _NEIGHBOURHOOD = 5, 48


def _sharpen(x: Tensor, axes: tuple[int, ...], gain: float = SHARPENING) -> Tensor:
    """Its own transpose."""
    result = x.clone()
    for axis in axes:
        inner, steps = x.shape[axis] - 1, x.diff(dim=axis)
        result.narrow(axis, 0, inner).sub_(steps, alpha=gain / 4)
        result.narrow(axis, 1, inner).add_(steps, alpha=gain / 4)
    return result


def _blur(x: Tensor, times: int) -> Tensor:
    """By 1, 2, 1 along each axis."""
    for axis in (0, 1, 2) * times:
        x = _sharpen(x, (axis,), -1)
    return x


def _stands_out(correction: Tensor) -> Tensor:
    """From 0 to 1: how surely the correction about each voxel is more than the noise of its neighbourhood."""
    functional = torch.nn.functional
    size = _blur(correction, 4).abs_()[None, None]
    # The mean root is little moved by what stands out. For normal noise its square is 0.676 deviations.
    roots = functional.adaptive_avg_pool3d(
        size.sqrt(), [max(side // _NEIGHBOURHOOD, 1) for side in size.shape[2:]]
    )
    noise = functional.interpolate(roots.square() / 0.676, size.shape[2:], mode="trilinear")
    sure = size.div_(noise.clamp_(min=1e-20)).sub_(_SURE_DEVIATIONS).clamp_(0, 1)
    for kernel in ((5, 1, 1), (1, 5, 1), (1, 1, 5)):
        sure = functional.max_pool3d(sure, kernel, 1, [side // 2 for side in kernel])
    return sure[0, 0]


def _voxel_in_pixels(geometry: Mapping[str, Any]) -> float:
    source, detector, across, _ = geometry["vectors"][0].reshape(4, 3)
    to_detector, to_volume = np.linalg.norm([detector - source, geometry["volume_centre"] - source], axis=1)
    magnification = to_detector / to_volume if geometry["beam"] == "cone" else 1
    return float(geometry["voxel"] * magnification / np.linalg.norm(across))


class Views:
    """The loss |R^1/2 (g - H S x)|^2 on the chosen views g, where S sharpens and R is the ramp along rows.

    By the Fourier slice theorem, that weighs errors as the image's own norm does.
    """

    def __init__(self, geometry: Mapping[str, Any], measured: Tensor, chosen: NDArray[np.intp]) -> None:
        self._measured, self._chosen = measured, torch.from_numpy(chosen).to(measured.device)
        self._projector = Projector(**{**geometry, "vectors": geometry["vectors"][chosen]})
        self._axes = (0, 1, 2) if geometry["beam"] == "cone" else (1, 2)
        frequencies = torch.fft.rfftfreq(2 * measured.shape[2], device=measured.device)
        self._ramp = frequencies * (frequencies * _voxel_in_pixels(geometry) <= 0.5 + 1e-6)
        self._curvature = 0.0

    def _predict(self, image: Tensor) -> Tensor:
        return self._projector.forward(_sharpen(image.contiguous(), self._axes))

    def residual(self, image: Tensor) -> Tensor:
        return self._predict(image).neg_().add_(self._measured[self._chosen])

    def _filter(self, views: Tensor) -> Tensor:
        columns, result = views.shape[2], torch.empty_like(views)
        for part, filtered in zip(views.split(64), result.split(64), strict=True):
            filtered.copy_(torch.fft.irfft(torch.fft.rfft(part, 2 * columns) * self._ramp)[..., :columns])
        return result

    def errors(self, image: Tensor) -> NDArray[np.float64]:
        """The loss in each view, for a pixel."""
        residual = self.residual(image)
        return np.asarray((residual * self._filter(residual)).mean((1, 2), dtype=torch.float64).cpu().numpy())

    def _measure_curvature(self) -> float:
        """Along a smooth random change to the middle of the volume, which every view sees."""
        shape = self._projector.volume_shape
        probe = torch.zeros(shape, device=self._measured.device)
        middle = probe[tuple(slice(side // 4, side - side // 4) for side in shape)]
        coarse = torch.randn(1, 1, *(side // 3 + 1 for side in middle.shape), generator=torch.Generator())
        middle.copy_(
            torch.nn.functional.interpolate(coarse.to(probe.device), middle.shape, mode="trilinear")[0, 0]
        )
        predicted = self._predict(probe)
        return float((predicted * self._filter(predicted)).sum() / probe.square().sum())

    def correction(self, image: Tensor) -> Tensor:
        """The loss's descent, at the length that would about reach its minimum: like FDK of the residual."""
        self._curvature = self._curvature or self._measure_curvature()
        descent = self._projector.adjoint(self._filter(self.residual(image)))
        return _sharpen(descent, self._axes).div_(self._curvature)

    def restore(self, image: Tensor) -> Tensor:
        """Puts back what the views plainly show and the image lacks. A network fades whatever is rare."""
        correction = self.correction(image)
        sure = _stands_out(correction)
        image = image + sure * _blur(correction, 1)
        return image + sure * _blur(self.correction(image), 1)


def remove_unmodelled(measured: Tensor, residual: Tensor) -> None:
    """Takes from the views what does not belong in the volume: each pixel's offset, and smooth misfits."""
    offsets = residual.mean(0)
    smooth = (residual - offsets)[:, None]
    for kernel in ((1, _SMOOTH_PIXELS), (_SMOOTH_PIXELS, 1)):
        padding = [side // 2 for side in kernel]
        smooth = torch.nn.functional.avg_pool2d(smooth, kernel, 1, padding, count_include_pad=False)
    measured.sub_(offsets).sub_(smooth[:, 0])
